//! Finds the words of a text, 64 bytes at a time. A loop over single bytes would mispredict twice for each word.

use std::ops::Range;

const BLOCK: usize = u64::BITS as usize;

/// The runs of letters, digits, `-` and `_`.
pub struct Words<'a> {
    text: &'a [u8],
    /// Where the block after the current one starts.
    next_block: usize,
    /// A bit for each place in the current block where a word starts or ends, less those that were given out.
    edges: u64,
    /// 1 if the current block ends within a word.
    carry: u64,
}

impl<'a> Words<'a> {
    pub fn from(text: &'a [u8], position: usize) -> Self {
        Self { text, next_block: position, edges: 0, carry: 0 }
    }

    #[inline]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            let in_words = word_bits(self.text.get(self.next_block..)?);
            self.edges = in_words ^ (in_words << 1 | self.carry);
            self.carry = in_words >> (BLOCK - 1);
            self.next_block += BLOCK;
        }
        let edge = self.next_block - BLOCK + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_edge()?..self.next_edge()?)
    }
}

/// A bit for each of the first bytes that is part of a word. It has no branch, so the compiler uses vectors.
fn word_bits(text: &[u8]) -> u64 {
    /// Multiplying by this gathers the lowest bit of each byte in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut block = text.first_chunk().copied().unwrap_or([0; BLOCK]);
    if text.len() < BLOCK {
        block[..text.len()].copy_from_slice(text);
    }
    for byte in &mut block {
        let is_letter = (*byte | 0x20).wrapping_sub(b'a') < 26;
        *byte = u8::from(is_letter | (byte.wrapping_sub(b'0') < 10) | (*byte == b'-') | (*byte == b'_'));
    }
    let eighths = block.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes).wrapping_mul(GATHER) >> 56);
    eighths.rev().fold(0, |bits, eighth| bits << 8 | eighth)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::is_word_byte;

    #[test]
    fn the_words_are_those_of_a_plain_split_wherever_the_text_starts_and_ends() {
        let text: Vec<u8> = (0..=255).chain([b'a'; 130]).chain(*b" a b").collect();
        for (start, end) in (0..text.len()).flat_map(|cut| [(cut, text.len()), (0, cut)]) {
            let plain = text[start..end].split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty());
            assert!(Words::from(&text[..end], start).map(|word| &text[word]).eq(plain), "{start}..{end}");
        }
    }
}
