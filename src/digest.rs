//! Names for things on disk that stay the same from one release and compiler to the next.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// 32 hexadecimal digits that stand for the value.
pub fn of(value: &impl Serialize) -> String {
    let json = serde_json::to_vec(value).expect("what is named has only text keys, and paths as text");
    Sha256::digest(json)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
