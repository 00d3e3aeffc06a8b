// The header keys of written sets. Existing sets contain them, so their meaning must never change.
#pragma once

namespace pdfreweight::keys {

constexpr int format_version = 1;
constexpr char format[] = "ReweightFormat";
constexpr char delta_chi2[] = "ReweightDeltaChi2";
constexpr char own_members[] = "ReweightOwnMembers";
constexpr char history[] = "ReweightHistory";
constexpr char data[] = "ReweightData";
constexpr char checksum[] = "ReweightChecksum";
constexpr char step[] = "ParamVal";  // as paper 2 proposes

}  // namespace pdfreweight::keys
