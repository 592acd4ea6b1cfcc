//! Numbers as people read them. What is not known is a dash, never a zero.

use crate::ops::view::Changes;
use crate::text::{count, duration};

pub fn known<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".into(), show)
}

pub fn cost(dollars: Option<f64>) -> String {
    known(dollars, |dollars| {
        if dollars > 0.0 && dollars < 0.1 { format!("${dollars:.4}") } else { format!("${dollars:.2}") }
    })
}

pub fn tokens(tokens: Option<u64>) -> String {
    known(tokens, |tokens| match tokens {
        ..1_000 => tokens.to_string(),
        1_000..999_950 => format!("{:.1}k", tokens as f64 / 1e3),
        _ => format!("{:.1}M", tokens as f64 / 1e6),
    })
}

pub fn size(bytes: Option<u64>) -> String {
    known(bytes, |bytes| indicatif::DecimalBytes(bytes).to_string())
}

pub fn time(seconds: Option<f64>) -> String {
    known(seconds, duration)
}

pub fn changes(changes: Option<Changes>) -> String {
    known(changes, |Changes { files, added, removed }| match files {
        0 => "none".into(),
        _ => format!("{} +{added} -{removed}", count(files, "file")),
    })
}

/// A line of a lane's output.
pub fn labelled(lane: &str, line: &str) -> String {
    format!("[{lane}] {line}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_unknown_is_not_zero() {
        assert_eq!([None, Some(0.0), Some(0.0045), Some(1.5)].map(cost), ["-", "$0.00", "$0.0045", "$1.50"]);
        assert_eq!([Some(999), Some(1_100), Some(999_999)].map(tokens), ["999", "1.1k", "1.0M"]);
        assert_eq!([Some(59.6), Some(3_725.0), Some(2e5)].map(time), ["1m00s", "1h02m", "2d"]);
    }
}
