//! Bans by client id and by address range, and their enforcement.
//!
//! A ban takes effect in [`kick_if_banned`], which runs when a client connects, and for every client when the list is
//! replaced. The list is sorted, so a lookup takes one binary search for each prefix length in use.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use super::address_range::AddressRange;
use crate::protocol::message::{Kick, Text};
use crate::server::connection::ClientConnection;
use crate::server::spectators::SpectatorConnection;

/// Kicks `client` if `bans` matches its id or its address. Returns whether it is banned.
pub(super) fn kick_if_banned(bans: &BanList, client: &mut ClientConnection, now: Duration) -> bool {
    let Some(reason) = bans.reason_for(client.slot.client_id, client.slot.address.ip()) else { return false };
    client.kick(Kick::Banned { reason: Text::new(reason) }, now);
    true
}

/// Like [`kick_if_banned`], for a spectator.
pub(super) fn kick_spectator_if_banned(bans: &BanList, spectator: &mut SpectatorConnection, now: Duration) {
    if let Some(reason) = bans.reason_for(spectator.client_id, spectator.address.ip()) {
        spectator.kick(Kick::Banned { reason: Text::new(reason) }, now);
    }
}

/// A client id or a range of addresses. Its text form is `42`, `192.0.2.7`, `10.0.0.0/8` or `2001:db8::/32`.
///
/// An IPv4 address and its IPv4-mapped IPv6 form (`::ffff:192.0.2.7`) are treated as the same address. No other IPv6
/// range contains an IPv4 address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BanTarget(BanTargetKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum BanTargetKind {
    Client(u64),
    Range(AddressRange),
}

/// The error returned when a string is not a valid [`BanTarget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("give a client id, an address, or a range such as 192.0.2.0/24 or 2001:db8::/32")]
#[non_exhaustive]
pub struct BanTargetError;

impl BanTarget {
    /// Targets one client id.
    pub fn client(client_id: u64) -> Self {
        Self(BanTargetKind::Client(client_id))
    }

    /// Targets the addresses that share their first `prefix_bits` with `address`. Returns `None` if the prefix is
    /// longer than the address.
    pub fn range(address: IpAddr, prefix_bits: u8) -> Option<Self> {
        AddressRange::new(address, prefix_bits).map(|range| Self(BanTargetKind::Range(range)))
    }
}

impl FromStr for BanTarget {
    type Err = BanTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(client_id) => Ok(Self::client(client_id)),
            Err(_) => text.parse().map(|range| Self(BanTargetKind::Range(range))).map_err(|_| BanTargetError),
        }
    }
}

impl fmt::Display for BanTarget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            BanTargetKind::Client(client_id) => client_id.fmt(out),
            BanTargetKind::Range(range) => range.fmt(out),
        }
    }
}

/// A list of bans, each with the reason that the banned client is sent.
#[derive(Clone, Debug, Default)]
pub struct BanList {
    bans: Vec<(BanTarget, Text)>,
    /// The distinct prefix lengths of the ranges, longest first.
    prefixes: Vec<u8>,
}

impl BanList {
    /// Builds a list. Reasons may be empty, and are truncated to [`MAX_TEXT_BYTES`](crate::control::MAX_TEXT_BYTES).
    pub fn new<'a>(bans: impl IntoIterator<Item = (BanTarget, &'a str)>) -> Self {
        let mut bans: Vec<_> = bans.into_iter().map(|(target, reason)| (target, Text::new(reason))).collect();
        bans.sort_by_key(|&(target, _)| target);
        let prefix = |(target, _): &(BanTarget, Text)| match target.0 {
            BanTargetKind::Client(_) => None,
            BanTargetKind::Range(range) => Some(range.prefix_bits()),
        };
        let mut prefixes: Vec<_> = bans.iter().filter_map(prefix).collect();
        prefixes.sort_unstable_by(|a, b| b.cmp(a));
        prefixes.dedup();
        Self { bans, prefixes }
    }

    /// The reason of the most specific ban that matches this client, if any does.
    pub fn reason_for(&self, client_id: u64, address: IpAddr) -> Option<&str> {
        let address = address.to_canonical();
        let ranges = self.prefixes.iter().filter_map(|&bits| BanTarget::range(address, bits));
        let find = |target| self.bans.binary_search_by_key(&target, |&(target, _)| target).ok();
        let found = [BanTarget::client(client_id)].into_iter().chain(ranges).find_map(find)?;
        Some(&self.bans[found].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_is_displayed_in_canonical_form_and_invalid_text_is_refused() {
        for (written, displayed) in [
            ("18446744073709551615", "18446744073709551615"),
            ("192.0.2.7/32", "192.0.2.7"),
            ("192.0.2.77/26", "192.0.2.64/26"),
            ("::ffff:192.0.2.7", "192.0.2.7"),
            ("::ffff:10.1.2.3/104", "10.0.0.0/8"),
            ("9.9.9.9/0", "0.0.0.0/0"),
            ("2001:DB8:0:1::5/48", "2001:db8::/48"),
            ("::ffff:1.2.3.4/90", "::ffc0:0:0/90"),
        ] {
            assert_eq!(written.parse::<BanTarget>().unwrap().to_string(), displayed);
        }
        for text in ["", "-1", "bob", "1.2.3", "1.2.3.4/33", "1.2.3.4/200", "::/129", "1.2.3.4:5", "7/8"] {
            assert_eq!(text.parse::<BanTarget>(), Err(BanTargetError), "{text}");
        }
    }

    #[test]
    fn most_specific_ban_gives_the_reason_and_ranges_end_at_their_edges() {
        let bans = ["10.0.0.0/8", "7", "10.1.0.0/16", "2001:db8::/32", "::/8"];
        let list = BanList::new(bans.map(|text| (text.parse().unwrap(), text)));
        for (client_id, address, reason) in [
            (7, "10.1.0.0", Some("7")),
            (8, "10.1.255.255", Some("10.1.0.0/16")),
            (8, "::ffff:10.255.255.255", Some("10.0.0.0/8")),
            (8, "9.255.255.255", None),
            (8, "::ffff:11.0.0.0", None),
            (8, "2001:db8:ffff::1", Some("2001:db8::/32")),
            (8, "2001:db9::", None),
            (8, "::1", Some("::/8")),
        ] {
            assert_eq!(list.reason_for(client_id, address.parse().unwrap()), reason, "{address}");
        }
    }
}
