use unicode_normalization::UnicodeNormalization;

/// The form in which two texts are equal if they differ only in case, width or Unicode composition.
pub(crate) fn fold(text: &str) -> String {
    caseless::default_case_fold_str(&text.nfkc().collect::<String>()).nfkc().collect()
}
