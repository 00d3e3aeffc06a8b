from pdfreweight.cli import run

run()
