//! The nearest valid spelling.

/// The most names that are listed when none is near.
const LISTED: usize = 12;

/// Names the valid spelling that is nearest to `word`. If none is near, it lists some instead.
pub fn suggest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    // Comparing takes time in proportion to the length, and a long word is near nothing anyway.
    let word: String = word.chars().take(64).collect();
    let mut ranked: Vec<Candidate> = valid.into_iter().map(|name| Candidate::new(&word, name)).collect();
    ranked.sort_by(|a, b| a.edits.cmp(&b.edits).then(b.likeness.total_cmp(&a.likeness)).then(a.name.cmp(b.name)));

    if let Some(nearest) = ranked.iter().find(|candidate| candidate.is_near(&word)) {
        return format!("did you mean `{}`?", nearest.name);
    }
    let names: Vec<String> = ranked.iter().take(LISTED).map(|candidate| format!("`{}`", candidate.name)).collect();
    match ranked.len() {
        0 => "nothing is valid here".to_owned(),
        1..=LISTED => format!("valid here: {}", names.join(", ")),
        _ => format!("the nearest that are valid here: {}", names.join(", ")),
    }
}

struct Candidate<'a> {
    name: &'a str,
    /// Without regard to the case of letters.
    edits: usize,
    /// From 0 to 1. It favours a shared start, and so finds abbreviations.
    likeness: f64,
}

impl<'a> Candidate<'a> {
    fn new(word: &str, name: &'a str) -> Candidate<'a> {
        let edits = strsim::osa_distance(&word.to_lowercase(), &name.to_lowercase());
        Candidate { name, edits, likeness: strsim::jaro_winkler(word, name) }
    }

    fn is_near(&self, word: &str) -> bool {
        let length = word.chars().count();
        let is_slip = self.edits <= 1 + length / 4 && self.edits < length;
        is_slip || self.likeness > 0.82 || (length >= 4 && self.name.contains(word))
    }
}
