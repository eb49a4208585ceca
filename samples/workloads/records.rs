//! A second or two of formatting, maps and sorting on two threads.
use std::collections::{BTreeMap, HashMap};

#[inline(never)]
fn shuffle_records(rounds: usize) -> usize {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let mut ordered = BTreeMap::new();
    for _ in 0..rounds {
        let mut names: Vec<String> = (0..100_000).map(|id| format!("item {}", id * 7919 % 10007)).collect();
        names.sort();
        for (place, name) in names.into_iter().enumerate() {
            ordered.insert(place * 7919 % 100_003, name.len());
            *counts.entry(name).or_default() += 1;
        }
    }
    counts.len() + ordered.len()
}

fn main() {
    let other = std::thread::spawn(|| shuffle_records(15));
    println!("{}", shuffle_records(15) + other.join().unwrap());
}
