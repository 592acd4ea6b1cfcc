//! Blocks of ten ports, one for each live lane.

use std::collections::HashSet;
use std::net::{Ipv4Addr, TcpListener};

use super::{Lock, Store};
use crate::error::{Error, Result};
use crate::exec::Context;

/// Above the ports that development servers choose, and below those that systems hand out.
const FIRST: u16 = 20_000;
const BLOCK: u16 = 10;

/// The records are the only register, so this is to be kept until the ports are in one.
pub struct FreePorts {
    given: HashSet<u16>,
    _lock: Lock,
}

impl Store {
    pub fn free_ports(&self, cx: &Context) -> Result<FreePorts> {
        let lock = self.lock(cx, "ports", "the lanes' ports")?;
        let given = self.runs()?.into_iter().flatten().flat_map(|run| run.record.ports()).collect();
        Ok(FreePorts { given, _lock: lock })
    }
}

impl FreePorts {
    pub(super) fn take_preferring(&mut self, first: u16) -> Result<u16> {
        if self.given.insert(first) { Ok(first) } else { self.take() }
    }

    /// The first port of a block that no lane has and nothing listens on.
    pub fn take(&mut self) -> Result<u16> {
        let in_use = |port| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, port))
                .is_err_and(|e| e.kind() == std::io::ErrorKind::AddrInUse)
        };
        let mut blocks = (FIRST..u16::MAX - BLOCK).step_by(BLOCK.into());
        blocks
            .find(|&first| self.given.insert(first) && !(first..first + BLOCK).any(in_use))
            .ok_or(Error::NoPorts)
    }
}
