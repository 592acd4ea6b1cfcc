//! What two rankings of the same results agree on. No I/O.

use crate::evidence::CandidateId;

/// The results in ranks, best first. Every result of one rank is above every result of the next in both rankings.
pub(super) fn ranks(one: &[CandidateId], other: &[CandidateId]) -> Vec<Vec<CandidateId>> {
    let mut ranks = Vec::new();
    let mut start = 0;
    for end in 1..=one.len() {
        if one[start..end].iter().all(|id| other[start..end].contains(id)) {
            ranks.push(one[start..end].to_vec());
            start = end;
        }
    }
    ranks
}

/// Makes `winner`, which is in the first rank, a rank of its own.
pub(super) fn promote(ranks: &mut Vec<Vec<CandidateId>>, winner: CandidateId) {
    ranks[0].retain(|&id| id != winner);
    ranks.insert(0, vec![winner]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_orders_say_stands() {
        let ids =
            |digits: &str| Vec::from_iter(digits.bytes().map(|digit| CandidateId(usize::from(digit - b'0'))));
        for (one, other, expected) in
            [("012", "012", "0 1 2"), ("012", "102", "01 2"), ("012", "021", "0 12"), ("012", "210", "012")]
        {
            assert_eq!(
                ranks(&ids(one), &ids(other)),
                Vec::from_iter(expected.split(' ').map(ids)),
                "{one} {other}"
            );
        }
    }
}
