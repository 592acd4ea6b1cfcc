//! The dashboard's layout. Text from outside passes through [`shown`] before it is drawn.

use std::borrow::Cow;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Cell, Paragraph, Row, Table, TableState, Wrap};
use unicode_width::UnicodeWidthStr;

use super::board::{Board, Mode};
use super::tasks::Showing;
use crate::ops::view::{LaneView, RunView, State};
use crate::render::figures;
use crate::text::{excerpt, printable};

/// From this many columns on, the diff is beside the lanes instead of below them.
const WIDE: u16 = 150;
const HELP: &str = "↑↓  enter open  r read  a answer  s/S send  c compare  p pick  x stop  q quit";
const LONGEST_LINE: usize = 1_000;

pub(super) fn draw(frame: &mut Frame, board: &mut Board, in_colour: bool) {
    let [body, notice, help] = Layout::vertical([Fill(1), Length(1), Length(1)]).areas(frame.area());
    let is_wide = body.width >= WIDE;
    let [list, detail] = if is_wide {
        Layout::horizontal([Fill(1), Fill(1)]).spacing(2).areas(body)
    } else {
        let rows = board.lanes().count().clamp(1, (body.height / 2).max(1).into()) as u16;
        Layout::vertical([Length(rows + 1), Fill(1)]).areas(body)
    };
    lanes(frame, list, board);
    pane(frame, detail, board);
    footer(frame, [notice, help], board);
    if !in_colour {
        for cell in frame.buffer_mut().content.iter_mut() {
            cell.fg = Color::Reset;
        }
    }
}

fn shown(text: &str) -> String {
    printable(&text.chars().take(LONGEST_LINE).collect::<String>()).replace('\t', "    ").replace('\n', "↵")
}

fn said(lane: &LaneView) -> String {
    let asked = lane.asked.as_ref().map(ToString::to_string);
    let words =
        lane.error.as_ref().map(|error| &error.message).or(asked.as_ref()).or(lane.last_words.as_ref());
    shown(&excerpt(words.map_or("", String::as_str), LONGEST_LINE))
}

fn lanes(frame: &mut Frame, area: Rect, board: &Board) {
    if board.runs.is_empty() {
        return frame.render_widget("No runs. `multi-model launch` starts one.", area);
    }
    let cells = |(run, lane): (&RunView, &LaneView)| {
        [
            if board.runs.len() > 1 { format!("{}/{}", run.name, lane.name) } else { lane.name.to_string() },
            if lane.state == State::NeedsInput { "NEEDS INPUT".into() } else { lane.activity() },
            figures::time(lane.seconds),
            figures::cost(lane.cost),
            figures::changes(lane.changes),
            said(lane),
        ]
    };
    let heading = ["LANE", "STATE", "TIME", "COST", "CHANGES", "LAST WORDS"];
    let rows: Vec<_> = board.lanes().map(cells).collect();
    let width = |column: usize| {
        let widest = rows.iter().map(|row| row[column].width()).fold(heading[column].len(), usize::max);
        Length(widest.min((area.width / 3).into()) as u16)
    };
    let widths: Vec<_> = (0..heading.len() - 1).map(width).chain([Fill(1)]).collect();
    let rows = rows.into_iter().zip(board.lanes()).map(|(row, (_, lane))| {
        let mut cells = row.map(Cell::from);
        cells[1] = cells[1].clone().style(style_of(lane.state));
        Row::new(cells)
    });
    let table = Table::new(rows, widths).header(Row::new(heading).dim()).column_spacing(2);
    let table = table.highlight_symbol("> ").row_highlight_style(Style::new().bold());
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(board.selected));
}

fn style_of(state: State) -> Style {
    match state {
        State::NeedsInput => Style::new().yellow().reversed().bold(),
        State::Starting | State::Working => Style::new().cyan(),
        State::Idle => Style::new().green(),
        State::Failed => Style::new().red(),
        State::Stopped | State::Unknown => Style::new().dim(),
    }
}

/// A task's result, or else the selected lane's last words and its diff.
fn pane(frame: &mut Frame, area: Rect, board: &mut Board) {
    let selected = board
        .lanes()
        .nth(board.selected)
        .map(|(run, lane)| (format!(" {}/{} · {} ", run.name, lane.name, lane.model), said(lane)));
    let (title, words) = match board.result {
        Some(_) => (" esc closes this ".into(), String::new()),
        None => selected.unwrap_or_default(),
    };
    let block = Block::new().borders(Borders::TOP).title(shown(&title));
    let rows_of_words = words.width().div_ceil(area.width.max(1).into()).min(2) as u16;
    let [above, below] = Layout::vertical([Length(rows_of_words), Fill(1)]).areas(block.inner(area));
    frame.render_widget(block, area);
    frame.render_widget(Paragraph::new(words).italic().wrap(Wrap { trim: true }), above);

    let (text, is_prose) = match (&board.result, &board.diff) {
        (Some(result), _) => (Cow::Owned(result(area.width.into())), true),
        (None, Some(Showing::Words(answer))) => (Cow::Owned(format!("No changes.\n\n{answer}")), true),
        (None, Some(Showing::Changes(diff))) => (Cow::Borrowed(&**diff), false),
        (None, None) => (Cow::Borrowed(""), false),
    };
    let text = if is_prose { Cow::Owned(wrapped(&text, area.width.into())) } else { text };
    board.page = usize::from(below.height).max(1);
    board.scroll = board.scroll.min(text.lines().count().saturating_sub(board.page));
    let lines = text.lines().skip(board.scroll).take(below.height.into()).map(shown);
    let paragraph =
        Paragraph::new(lines.map(if is_prose { Line::from } else { diff_line }).collect::<Vec<_>>());
    frame.render_widget(paragraph, below);
}

/// Wrapped here and not by the widget, so that scrolling goes by the lines on the screen.
fn wrapped(text: &str, width: usize) -> String {
    textwrap::fill(&printable(text).replace('\t', "    "), width.max(1))
}

fn diff_line(line: String) -> Line<'static> {
    let style = match line.as_bytes() {
        [b'd', ..] | [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => Style::new().bold(),
        [b'+', ..] => Style::new().green(),
        [b'-', ..] => Style::new().red(),
        [b'@', ..] => Style::new().cyan(),
        _ => Style::new(),
    };
    Line::styled(line, style)
}

fn footer(frame: &mut Frame, [first, second]: [Rect; 2], board: &Board) {
    let (line, help) = match &board.mode {
        Mode::Browsing => {
            let race = board.lanes().nth(board.selected).and_then(|(run, _)| run.race.as_deref());
            (shown(race.filter(|_| board.notice.is_empty()).unwrap_or(&board.notice)), HELP.to_owned())
        }
        Mode::Confirming(question, _) => (shown(question), "y yes  any other key no".into()),
        Mode::Answering(asked, _) if asked.is_permission => {
            (shown(&asked.to_string()), "y allow  a always  n deny  esc cancels".into())
        }
        Mode::Answering(_, args) => {
            (format!("> {}█", shown(args.text.as_deref().unwrap_or(""))), "enter answers  esc cancels".into())
        }
        Mode::Writing { lanes, text, .. } => {
            let newest = text.char_indices().nth_back(first.width.into()).map_or(0, |(at, _)| at);
            let whom = lanes.first().map_or("every lane", String::as_str);
            (format!("> {}█", shown(&text[newest..])), format!("enter sends it to {whom}  esc cancels"))
        }
    };
    let is_writing = matches!(board.mode, Mode::Writing { .. });
    let hidden = if is_writing { line.width().saturating_sub(first.width.into()) as u16 } else { 0 };
    frame.render_widget(Paragraph::new(line).bold().scroll((0, hidden)), first);
    frame.render_widget(Paragraph::new(help).dim(), second);
}
