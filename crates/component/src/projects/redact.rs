//! What the chat may read of a call. Secrets are masked, but nothing is cut short and nothing that would run is hidden:
//! a call that cannot be shown so is refused.

use crate::error::{Result, refuse};

pub const LONGEST: usize = 600;
const MASK: &str = "‹secret›";
/// A name with one of these in it names a secret.
const SECRET_NAMES: &[&str] =
    &["secret", "token", "password", "passwd", "api_key", "api-key", "apikey", "access_key", "private_key"];
/// How the keys of well-known services begin.
const KEY_STARTS: &[&str] = &[
    "sk-",
    "sk_",
    "ghp_",
    "gho_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "AIza",
    "eyJ",
    "npm_",
    "hf_",
];
/// Signs across which a secret goes on. None of them ends a word of the shell.
const INSIDE_SECRETS: [char; 7] = ['/', '=', '!', '#', '%', '^', '~'];
const SHORTEST_KEY: usize = 20;

/// A path or a query.
pub fn shown(text: &str) -> Result<String> {
    visible(&prose(text))
}

/// A model's words, less what is plainly a key.
pub fn prose(text: &str) -> String {
    mask(text, |before, word| is_key(word) || is_in_url(before, word))
}

/// A word that names a file is never masked, since it may be the program or what that works on.
pub fn command(text: &str, names_a_file: impl Fn(&str) -> bool) -> Result<String> {
    visible(text)?;
    let masked = mask(text, |before, word| {
        (is_key(word) || is_in_url(before, word) || is_named_secret(before)) && !names_a_file(word)
    });
    if masked != text && text.contains(['$', '`']) {
        refuse!("The command has both a secret and an expansion, so it cannot be shown for approval. Leave one out.");
    }
    visible(&masked)
}

/// Masks the words that `is_secret` picks, which is given the text before each. A word has nothing of the shell's syntax.
fn mask(text: &str, is_secret: impl Fn(&str, &str) -> bool) -> String {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "-_+.".contains(c);
    let (mut masked, mut at, mut in_secret) = (String::new(), 0, false);
    for piece in text.split_inclusive(|c| !in_word(c)) {
        let word = piece.trim_end_matches(|c| !in_word(c));
        // With its next character, so that a password in a URL is known by its `@`.
        let candidate = if piece.ends_with('@') && is_in_url(&text[..at], piece) { piece } else { word };
        let begins = !in_secret && !word.is_empty() && is_secret(&text[..at], candidate);
        if !in_secret {
            masked += if begins { MASK } else { word };
        }
        in_secret = (in_secret || begins) && piece.ends_with(INSIDE_SECRETS);
        if !in_secret {
            masked += &piece[word.len()..];
        }
        at += piece.len();
    }
    masked
}

fn is_key(word: &str) -> bool {
    word.len() >= SHORTEST_KEY
        && KEY_STARTS.iter().any(|start| word.starts_with(start))
        && word.contains(|c: char| c.is_ascii_digit())
}

/// The password in `scheme://user:password@host`.
fn is_in_url(before: &str, word: &str) -> bool {
    word.ends_with('@')
        && before.ends_with(':')
        && before.rsplit(char::is_whitespace).next().is_some_and(|url| url.contains("://"))
}

/// Whether the text ends as in `API_TOKEN=`, `--password `, `"secret": "` or `Bearer `.
fn is_named_secret(before: &str) -> bool {
    let start = before.trim_end_matches([' ', '"', '\'', '=', ':']);
    let name = start.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).next().unwrap_or_default();
    let (joint, name) = (&before[start.len()..], name.to_lowercase());
    // After `TOKEN= ` or `TOKEN=""` comes a command.
    let is_value = ["=", "=\"", "='", ": ", "\":\"", "\": \""].contains(&joint)
        || name.starts_with("--") && [" ", " \"", " '"].contains(&joint);
    name == "bearer" && joint == " " || is_value && SECRET_NAMES.iter().any(|secret| name.contains(secret))
}

/// Spells out line breaks, and whatever else could not be seen or could reorder the text.
fn visible(text: &str) -> Result<String> {
    let length = text.chars().count();
    if length > LONGEST {
        refuse!(
            "It has {length} characters, and at most {LONGEST} can be shown for approval. Split it up, and write files with the file tools."
        );
    }
    let spell = |c: char| match c {
        '\n' => " ⏎ ".into(),
        '\\' | '\'' | '"' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    Ok(text.chars().map(spell).collect())
}
