"""The size of an LZ4 file's content, which PineAPPL decompresses without any limit."""

import os

from pdfreweight.formats.files import PathLike

_MAGIC = b"\x04\x22\x4d\x18"
_MAX_COMPRESSION_RATIO = 255


def bound_decompressed_size(path: PathLike, limit: int) -> int:
    """An upper bound from the block headers, or 0 for another format. Counting stops above `limit`.

    Writers fill all blocks but the last, so the bound is too high by less than one block.
    """
    size = 0
    with open(path, "rb") as file:
        while len(header := file.read(7)) == 7 and header.startswith(_MAGIC):
            flags, max_block_size = header[4], 2 ** (8 + 2 * (header[5] >> 4 & 7))
            file.seek(8 * (flags >> 3 & 1) + 4 * (flags & 1), os.SEEK_CUR)  # content size, dictionary id
            while size <= limit and (block_header := int.from_bytes(file.read(4), "little")):
                is_uncompressed, stored_size = divmod(block_header, 2**31)
                ratio = 1 if is_uncompressed else _MAX_COMPRESSION_RATIO
                size += min(max_block_size, ratio * stored_size)
                file.seek(stored_size + 4 * (flags >> 4 & 1), os.SEEK_CUR)  # with the block's checksum
            file.seek(4 * (flags >> 2 & 1), os.SEEK_CUR)  # the frame's checksum
    return size
