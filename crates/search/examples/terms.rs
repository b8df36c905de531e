//! Gives another engine the same terms, for a benchmark.
//!
//! Reads JSON Lines and writes each back with `terms`, which are apart by spaces: those that are indexed for its `text`,
//! or those that are looked up for its `query`. FTS5 keeps them whole with `tokenize = "ascii tokenchars '_'"`.

use std::io::{BufWriter, Write};

use pa24_search::{Question, spell};
use serde_json::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    for line in std::io::stdin().lines() {
        let mut row: Value = serde_json::from_str(&line?)?;
        let terms = match (row["query"].as_str(), row["text"].as_str()) {
            (Some(query), _) => Question::new(query, None).spell(),
            (None, Some(text)) => spell(text),
            (None, None) => return Err(format!("{row} has neither `query` nor `text`").into()),
        };
        row["terms"] = terms.join(" ").into();
        writeln!(out, "{row}")?;
    }
    Ok(out.flush()?)
}
