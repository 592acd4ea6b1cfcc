//! Connections to programs that we have started, on loopback.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::{Duration, Instant};

use serde_json::Value;
use tungstenite::{Message, WebSocket};

use super::Context;
use super::context::TICK;
use crate::error::{Error, Result};

const TIME_TO_CONNECT: Duration = Duration::from_millis(200);

fn accepts(address: &SocketAddr) -> bool {
    TcpStream::connect_timeout(address, TIME_TO_CONNECT).is_ok()
}

/// The address at which something listens on this port.
pub fn listener(port: u16) -> Option<SocketAddr> {
    let loopbacks: [IpAddr; 2] = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
    loopbacks.into_iter().map(|address| SocketAddr::new(address, port)).find(accepts)
}

/// Linux has many loopback addresses, and only a server that listens on every address answers at the second.
pub fn listens_everywhere(port: u16) -> bool {
    cfg!(target_os = "linux") && accepts(&(Ipv4Addr::new(127, 0, 0, 2), port).into())
}

/// A WebSocket that carries JSON.
pub struct Socket(WebSocket<TcpStream>);

fn broken(error: impl ToString) -> Error {
    Error::Command { action: "talk to the browser".into(), words: error.to_string() }
}

impl Socket {
    pub fn open(address: SocketAddr, path: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).map_err(broken)?;
        stream.set_read_timeout(Some(Duration::from_secs(30))).map_err(broken)?;
        let (socket, _) = tungstenite::client(format!("ws://{address}{path}"), stream).map_err(broken)?;
        socket.get_ref().set_read_timeout(Some(TICK)).map_err(broken)?;
        Ok(Self(socket))
    }

    pub fn send(&mut self, message: &Value) -> Result<()> {
        self.0.send(Message::text(message.to_string())).map_err(broken)
    }

    /// `None` once the deadline has passed.
    pub fn receive(&mut self, cx: &Context, deadline: Instant) -> Result<Option<Value>> {
        while Instant::now() < deadline {
            cx.check_cancelled()?;
            match self.0.read() {
                Ok(Message::Text(text)) => return Ok(Some(serde_json::from_str(&text).unwrap_or_default())),
                Err(tungstenite::Error::Io(error))
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                other => drop(other.map_err(broken)?),
            }
        }
        Ok(None)
    }
}
