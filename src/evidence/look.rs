//! How a page looked on the base and on each result.

use serde::{Deserialize, Serialize};

use crate::names::LaneName;

/// Width and height in pixels: a desktop's, then a phone's.
pub const SCREENS: [[u64; 2]; 2] = [[1280, 800], [390, 844]];
/// In pixels. What lies below is not in a picture.
pub const TALLEST: u64 = 3000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Look {
    /// The result's first lane, or none for the base.
    pub lane: Option<LaneName>,
    pub path: String,
    /// A dark one is there only if it differs from the light.
    pub pictures: Vec<Picture>,
    /// The page's HTTP status, or 0 where the browser does not tell.
    pub status: u16,
    /// Whether the page is taller than one of its pictures.
    pub is_cut: bool,
    /// From the page's console, without the server's address.
    pub errors: Vec<String>,
    /// Why there are no pictures.
    pub failure: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Picture {
    pub width: u64,
    pub is_dark: bool,
    /// Among the checks' logs. It is named for its content, so equal names are equal pictures.
    pub file: String,
}
