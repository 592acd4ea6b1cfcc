//! Caps as a caller gives them.

use crate::error::{Error, Result};
use crate::store::Caps;

pub fn checked(dollars: Option<f64>, minutes: Option<f64>) -> Result<Caps> {
    for (what, cap) in [("maxCost", dollars), ("maxMinutes", minutes)] {
        if let Some(cap) = cap.filter(|cap| !cap.is_finite() || *cap <= 0.0) {
            return Err(Error::BadArgument {
                what,
                problem: format!("is {cap}"),
                hint: "Give a number above 0.",
            });
        }
    }
    Ok(Caps { dollars, minutes })
}
