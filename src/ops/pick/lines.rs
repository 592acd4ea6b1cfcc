//! Applies a change that git worked out to a file as the user has it, which may differ from git's view by
//! its line endings or by what a clean filter strips. No I/O.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `on_disk` with the lines changed that differ between `before` and `after`, and no others.
pub(super) fn reapply(on_disk: &[u8], before: &[u8], after: &[u8]) -> Vec<u8> {
    let [on_disk, before, after] = [on_disk, before, after].map(lines);
    let edits = hunks(&before, &after);
    let mut output = Vec::new();
    let mut pending = edits.iter().peekable();
    // The end of the last edit that was made, as a line of `before`.
    let mut done = 0;
    let mut ending = on_disk.first().map_or(&b"\n"[..], |line| ending_of(line));

    for piece in pieces(&before, &on_disk) {
        let own = &on_disk[piece.new.clone()];
        // An edit goes ahead of the first line that it replaces or precedes, and takes that line's ending.
        while let Some(edit) = pending.next_if(|edit| edit.old.start < piece.old.end) {
            let replaced = if edit.old.is_empty() { None } else { own.first() };
            ending = replaced.map(|line| ending_of(line)).filter(|end| !end.is_empty()).unwrap_or(ending);
            push_lines(&mut output, &after[edit.new.clone()], ending);
            done = edit.old.end;
        }
        if piece.old.start >= done {
            output.extend(own.concat());
            ending = own.last().map(|line| ending_of(line)).filter(|end| !end.is_empty()).unwrap_or(ending);
        }
    }
    for edit in pending {
        push_lines(&mut output, &after[edit.new.clone()], ending);
    }
    output
}

/// Some lines of one text, and those that stand for them in another.
struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

fn hunks(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let changes = capture_diff_slices(Algorithm::Patience, old, new);
    let changes = changes.iter().filter(|change| change.tag() != DiffTag::Equal);
    changes.map(|change| Hunk { old: change.old_range(), new: change.new_range() }).collect()
}

/// All of both texts: line by line where they agree but for endings, and in blocks where they do not.
fn pieces(old: &[&[u8]], new: &[&[u8]]) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(|line| content_of(line))));
    let mut pieces = Vec::new();
    for change in capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, old, new) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            pieces.extend(old.zip(new).map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1 }));
        } else {
            pieces.push(Hunk { old, new });
        }
    }
    pieces
}

fn push_lines(output: &mut Vec<u8>, lines: &[&[u8]], ending: &[u8]) {
    for line in lines {
        output.extend(content_of(line));
        if !ending_of(line).is_empty() {
            output.extend(if ending.is_empty() { ending_of(line) } else { ending });
        }
    }
}

fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn content_of(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

fn ending_of(line: &[u8]) -> &[u8] {
    &line[content_of(line).len()..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn reapplied(on_disk: &str, before: &str, after: &str) -> String {
        String::from_utf8(reapply(on_disk.as_bytes(), before.as_bytes(), after.as_bytes())).unwrap()
    }

    #[test]
    fn what_git_does_not_see_stays() {
        for (case, on_disk, before, after, expected) in [
            ("mixed endings", "a\r\nb\nc\r\n", "a\nb\nc\n", "a\nb\nC\nD\n", "a\r\nb\nC\r\nD\r\n"),
            ("a line added", "a\r\nb\n", "a\nb\n", "a\nx\nb\ny\n", "a\r\nx\r\nb\ny\n"),
            ("stripped lines", "a\nOUT\nb\nOUT\n", "a\nb\n", "A\nb\nc\n", "A\nOUT\nb\nOUT\nc\n"),
            ("a replaced block", "[\n1\n]\nx\n", "[]\nx\n", "[]\ny\n", "[\n1\n]\ny\n"),
            ("output of removed lines", "a\nOUT\nb\nc\n", "a\nb\nc\n", "c\n", "c\n"),
            ("no last newline", "a\r\nb", "a\nb", "a\nb\nc", "a\r\nb\r\nc"),
        ] {
            assert_eq!(reapplied(on_disk, before, after), expected, "{case}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]
        #[test]
        fn but_for_endings_the_result_is_gits(on_disk in "([abc]\r?\n){0,8}[ab]?", after in "([abc]\n){0,8}[ab]?") {
            let result = reapplied(&on_disk, &on_disk.replace('\r', ""), &after);
            prop_assert_eq!(result.replace('\r', ""), after);
        }
    }
}
