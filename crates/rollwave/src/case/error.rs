//! Mistakes in a case, shown where they are.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A case file or a `--set`.
#[derive(Debug)]
pub(super) struct Source {
    pub name: String,
    pub text: String,
}

/// Some bytes of a source.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn error(&self, message: impl fmt::Display) -> CaseError {
        CaseError { span: Some(self.clone()), ..CaseError::new(message) }
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }
}

/// A mistake in a case. It shows the file, the line, a caret and, where it can, the remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub struct CaseError {
    message: String,
    span: Option<Span>,
    help: Option<String>,
}

impl CaseError {
    pub(super) fn new(message: impl fmt::Display) -> CaseError {
        CaseError { message: message.to_string(), span: None, help: None }
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> CaseError {
        self.with_any_help(Some(help))
    }

    pub(super) fn with_any_help(self, help: Option<impl Into<String>>) -> CaseError {
        CaseError { help: help.map(Into::into), ..self }
    }
}

impl fmt::Display for CaseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.span.iter().map(|Span { source, range }| {
            Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(range.clone()))
        });
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        let report = Level::ERROR.no_name().primary_title(&self.message).elements(place).elements(help);
        f.write_str(&Renderer::plain().render(&[report]))
    }
}
