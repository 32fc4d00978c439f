//! One sort for all types. Each use of the standard one compiles a copy of it, and together those were an eighth of
//! the code that every build script had to wait for.

use std::cmp::Ordering;

fn positions(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// A stable sort.
pub(crate) fn sort_by<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) {
    let mut sources = positions(items.len(), &|a, b| compare(&items[a], &items[b]));
    for start in 0..items.len() {
        let mut at = start;
        while sources[at] != start {
            let source = std::mem::replace(&mut sources[at], at);
            items.swap(at, source);
            at = source;
        }
        sources[at] = at;
    }
}

pub(crate) fn sort<T: Ord>(items: &mut [T]) {
    sort_by(items, &T::cmp);
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_sort() {
        for text in crate::text::tests::random_texts(&["a", "A", "b", "B", "c"]) {
            let [mut ours, mut expected] = [(); 2].map(|()| text.clone().into_bytes());
            super::sort_by(&mut ours, &|a, b| {
                a.to_ascii_lowercase().cmp(&b.to_ascii_lowercase())
            });
            expected.sort_by_key(u8::to_ascii_lowercase);
            assert_eq!(ours, expected);
        }
    }
}
