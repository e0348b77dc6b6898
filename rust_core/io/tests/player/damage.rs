use std::collections::BTreeSet;

use backtrail_engine::contract::{FindingKind, Severity};
use mcap::WriteOptions;

use crate::recordings::*;

fn has_loss(heard: &Heard) -> bool {
    heard.findings.iter().any(|finding| (finding.kind(), finding.severity()) == (FindingKind::Damage, Severity::Loss))
}

fn without(rows: &[Row], lost: std::ops::Range<usize>) -> Vec<Row> {
    [&rows[..lost.start], &rows[lost.end..]].concat()
}

/// How many payloads lie whole in an uncompressed file.
fn whole_payloads(bytes: &[u8], rows: &[Row]) -> usize {
    rows.partition_point(|row| bytes.windows(row.data.len()).any(|window| window == row.data))
}

#[test]
fn an_uncompressed_file_cut_anywhere_gives_exactly_its_whole_messages() {
    let rows = steady(12);
    for layout in [chunked(None, 200), WriteOptions::new().use_chunks(false)] {
        let bytes = mcap_bytes(&rows, layout);
        for end in 0..bytes.len() {
            let whole = whole_payloads(&bytes[..end], &rows);
            match hear_file(&bytes[..end]) {
                Ok(heard) => {
                    assert!(heard.rows == rows[..whole] && has_loss(&heard), "cut at {end}");
                    assert!(heard.findings.len() == 1 && heard.text().contains("cut short"), "{}", heard.text());
                }
                Err(error) => assert_eq!(whole, 0, "cut at {end}: {error}"),
            }
        }
    }
}

#[test]
fn a_cut_or_unfinished_chunk_gives_the_messages_that_still_decompress() {
    let rows = steady(20_000);
    for compression in COMPRESSIONS {
        let bytes = mcap_bytes(&rows, chunked(compression, 600_000));
        let (place, inside) = chunks(&bytes, &rows)[1].clone();
        let header_end = place.start + 49 + usize::from(bytes[place.start + 37]);
        let cut = &bytes[..place.end - place.len() / 5];
        let unpatched = |filler: u8| {
            let mut bytes = cut.to_vec();
            for field in
                [place.start + 1..place.start + 9, place.start + 25..place.start + 37, header_end - 8..header_end]
            {
                bytes[field].fill(filler);
            }
            bytes
        };
        for bytes in [cut.to_vec(), unpatched(0), unpatched(0xff), [cut, &vec![0; 1 << 20]].concat()] {
            let heard = hear_file(&bytes).unwrap();
            assert!(heard.rows.len() > inside.start + inside.len() / 3, "{compression:?}: {}", heard.text());
            assert!(heard.rows == rows[..heard.rows.len()] && has_loss(&heard));
        }
    }
}

#[test]
fn a_corrupt_chunk_is_dropped_whole_and_placed_in_the_file_and_in_time() {
    let rows = steady(300);
    for compression in COMPRESSIONS {
        let mut bytes = mcap_bytes(&rows, chunked(compression, 2000));
        let (place, lost) = chunks(&bytes, &rows)[2].clone();
        bytes[place.start + place.len() / 2] ^= 0x10;
        let heard = hear_file(&bytes).unwrap();
        assert_eq!(heard.rows, without(&rows, lost.clone()));
        let time = |n: usize| format!("{}.{:02}0 s", 1_700_000_000 + n / 100, n % 100);
        let between = format!("between log times {} and {}", time(lost.start - 1), time(lost.end));
        for part in [format!("part_0.mcap: at byte {}", place.start), between, format!("{} messages lost", lost.len())]
        {
            assert!(heard.text().contains(&part), "{part} not in {}", heard.text());
        }
    }
}

#[test]
fn channels_of_a_lost_chunk_come_from_the_summary() {
    let rows = steady(300);
    let mut bytes = mcap_bytes(&rows, chunked(COMPRESSIONS[1], 2000));
    let (place, lost) = chunks(&bytes, &rows)[0].clone();
    bytes[place].fill(0xaa);
    for bytes in [&zstd::encode_all(&bytes[..], 1).unwrap(), &bytes[..], &bytes[..bytes.len() - 1]] {
        let heard = hear_file(bytes).unwrap();
        assert_eq!((&heard.rows[..], &heard.channels[..]), (&rows[lost.end..], &[channel("/a")][..]));
    }
    let text = hear_file(&bytes[..bytes.len() / 2]).unwrap_err().to_string();
    assert!(text.contains("No message can be read"), "{text}");
}

#[test]
fn one_corrupt_byte_costs_at_most_its_chunk_and_is_never_silent() {
    let rows = steady(16);
    for compression in COMPRESSIONS {
        let bytes = mcap_bytes(&rows, chunked(compression, 200));
        let chunks = chunks(&bytes, &rows);
        let mut rng = fastrand::Rng::with_seed(3);
        for at in 8..chunks.last().unwrap().0.end {
            let mut bytes = bytes.clone();
            bytes[at] ^= if rng.bool() { 1 << rng.u8(..8) } else { rng.u8(1..) };
            let heard = hear_file(&bytes).unwrap();
            let lost = chunks.iter().find(|(place, _)| place.contains(&at)).map_or(0..0, |chunk| chunk.1.clone());
            let is_reported = heard.rows == without(&rows, lost) && has_loss(&heard);
            assert!(heard.rows == rows || is_reported, "{compression:?}, byte {at}: {}", heard.text());
        }
    }
}

#[test]
fn unchunked_reading_resumes_after_a_corrupt_length() {
    let rows = steady(100);
    let bytes = mcap_bytes(&rows, WriteOptions::new().use_chunks(false));
    let payload = bytes.windows(rows[40].data.len()).position(|window| window == rows[40].data).unwrap();
    for length in [0, 3, 25, 500, 1 << 29, u64::MAX] {
        let mut bytes = bytes.clone();
        bytes[payload - 30..][..8].copy_from_slice(&length.to_le_bytes());
        let heard = hear_file(&bytes).unwrap();
        assert!(heard.rows == without(&rows, 40..41) && has_loss(&heard), "{length}: {}", heard.text());
    }
}

#[test]
fn a_changed_payload_outside_chunks_fails_the_data_sections_crc() {
    let mut bytes = mcap_bytes(&steady(10), WriteOptions::new().use_chunks(false));
    let at = bytes.windows(6).position(|window| window == b"number").unwrap();
    bytes[at] = b'N';
    let heard = hear_file(&bytes).unwrap();
    assert!(has_loss(&heard) && heard.text().contains("data section fails its CRC"));
}

#[test]
fn the_wrong_data_section_crc_of_a_writer_without_chunk_crcs_is_no_loss() {
    let heard = hear_file(&mcap_bytes(&steady(10), chunked(None, 200).calculate_chunk_crcs(false))).unwrap();
    assert!(heard.rows == steady(10) && !has_loss(&heard));
}

#[test]
fn mangled_files_give_only_messages_that_were_written() {
    let rows = steady(200);
    let written: BTreeSet<_> = rows.iter().collect();
    let files = COMPRESSIONS.map(|compression| mcap_bytes(&rows, chunked(compression, 700)));
    for (seed, mut rng) in seeds(300) {
        let mut bytes = files[rng.usize(..3)].clone();
        let start = rng.usize(8..bytes.len());
        let span = start..(start + rng.usize(1..900)).min(bytes.len());
        match rng.u8(..4) {
            0 => bytes[span].fill(if rng.bool() { 0 } else { 0xff }),
            1 => rng.fill(&mut bytes[span]),
            2 => drop(bytes.drain(span)),
            _ => drop(bytes.splice(start..start, span.map(|_| rng.u8(..)))),
        }
        let heard = hear_file(&bytes).unwrap();
        assert!(heard.unstamped.is_empty() && heard.rows.iter().all(|row| written.contains(row)), "seed {seed}");
        assert!(heard.rows == rows || (has_loss(&heard) && heard.rows.len() >= 110), "seed {seed}: {}", heard.text());
    }
}

#[test]
fn zeros_after_the_footer_and_a_cut_wrapper_are_losses() {
    let rows = steady(10_000);
    let bytes = mcap_bytes(&rows, chunked(None, 5000));
    let heard = hear_file(&[&bytes[..], &[0; 100]].concat()).unwrap();
    assert!(heard.rows == rows && has_loss(&heard));

    let wrapped = zstd::encode_all(&bytes[..], 1).unwrap();
    let heard = hear_file(&wrapped[..wrapped.len() * 2 / 3]).unwrap();
    assert!(heard.rows.len() > 3000 && heard.rows == rows[..heard.rows.len()] && has_loss(&heard));
}

#[test]
fn a_bad_split_among_good_ones_is_a_loss() {
    let rows = steady(10);
    let heard = hear(&mut Pieces::files(&[b"", &mcap_bytes(&rows, chunked(None, 500)), b"junk"]), &OPTIONS).unwrap();
    assert!(heard.rows == rows && has_loss(&heard));
    assert!(heard.findings[0].text.contains("part_0.mcap") && heard.findings[1].text.contains("part_2.mcap"));
}

#[test]
fn repeated_damage_is_folded() {
    let rows = steady(1000);
    let mut bytes = mcap_bytes(&rows, chunked(None, 300));
    for (place, _) in chunks(&bytes, &rows).into_iter().skip(1).step_by(2) {
        bytes[place.end - 2] ^= 1;
    }
    let heard = hear_file(&bytes).unwrap();
    assert!(heard.findings.len() <= 12 && heard.text().contains("more places"), "{}", heard.text());
}
