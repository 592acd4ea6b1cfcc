//! Blocks of ten ports, one for each live lane and each scratch worktree.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType, bind, socket};

use super::{Lock, Run, Store};
use crate::error::{Error, Result};
use crate::exec::Context;
use crate::files;

/// Above the ports that development servers choose, and below those that systems hand out.
const FIRST: u16 = 20_000;
/// Each data folder has its own register, so those that share a machine should begin apart.
const FIRST_VARIABLE: &str = "MULTI_MODEL_FIRST_PORT";
const BLOCK: u16 = 10;
const LENT: &str = "ports.json";

/// The records are the only register, so this is to be kept until the ports are in one.
pub struct FreePorts {
    first: u16,
    given: HashSet<u16>,
    _lock: Lock,
}

impl Store {
    pub fn free_ports(&self, cx: &Context) -> Result<FreePorts> {
        let lock = self.lock(cx, "ports", "the lanes' ports")?;
        let given = self.runs()?.into_iter().flatten().flat_map(|run| ports_of(&run)).collect();
        let first = cx.host.var(FIRST_VARIABLE).and_then(|port| port.parse().ok()).unwrap_or(FIRST);
        Ok(FreePorts { first, given, _lock: lock })
    }

    /// Blocks that are the run's for as long as its scratch folder lasts.
    pub fn lend_ports(&self, cx: &Context, run: &Run, blocks: usize) -> Result<Vec<u16>> {
        let mut free = self.free_ports(cx)?;
        let lent = (0..blocks).map(|_| free.take()).collect::<Result<Vec<_>>>()?;
        files::create_folder(&run.scratch_folder())?;
        files::write_json(&run.scratch_folder().join(LENT), &lent).map(|()| lent)
    }
}

fn ports_of(run: &Run) -> Vec<u16> {
    let lent: Vec<u16> = files::read_json(&run.scratch_folder().join(LENT)).unwrap_or_default();
    run.lanes
        .iter()
        .map(|lane| lane.port)
        .chain(lent)
        .chain(run.previews().iter().map(|one| one.port))
        .collect()
}

impl FreePorts {
    pub(super) fn take_preferring(&mut self, first: u16) -> Result<u16> {
        if self.given.insert(first) { Ok(first) } else { self.take() }
    }

    /// The first port of a block that no lane has and nothing listens on.
    pub fn take(&mut self) -> Result<u16> {
        let mut blocks = (self.first..u16::MAX - BLOCK).step_by(BLOCK.into());
        let is_free = |&first: &u16| !self.given.contains(&first) && !(first..first + BLOCK).any(is_in_use);
        let first = blocks.find(is_free).ok_or(Error::NoPorts)?;
        self.given.insert(first);
        Ok(first)
    }
}

/// `TcpListener` would set `SO_REUSEADDR`, with which macOS binds beside a listener on every address.
fn is_in_use(port: u16) -> bool {
    let loopbacks: [(_, IpAddr); 2] = [
        (AddressFamily::INET, Ipv4Addr::LOCALHOST.into()),
        (AddressFamily::INET6, Ipv6Addr::LOCALHOST.into()),
    ];
    loopbacks.into_iter().any(|(family, address)| {
        let bound = socket(family, SocketType::STREAM, None)
            .and_then(|probe| bind(probe, &SocketAddr::new(address, port)));
        bound == Err(Errno::ADDRINUSE)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listener_is_seen_on_loopback_and_on_every_address() {
        for address in [Ipv4Addr::LOCALHOST, Ipv4Addr::UNSPECIFIED] {
            let listener = std::net::TcpListener::bind((address, 0)).unwrap();
            assert!(is_in_use(listener.local_addr().unwrap().port()));
        }
        assert!(!is_in_use(0));
    }
}
