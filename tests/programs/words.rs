use std::collections::BTreeMap;

#[inline(never)]
fn count_words(words: Vec<String>) -> usize {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word.to_lowercase()).or_insert(0usize) += 1;
    }
    counts.values().map(|count| count * count).sum()
}

fn main() {
    println!("{}", count_words(std::env::args().collect()));
}
