use backtrail_engine::message::{Channel, Clock};
use backtrail_io::{Batch, Error, Options, Piece, play};
use mcap::WriteOptions;

use crate::recordings::*;

#[test]
fn every_layout_gives_the_messages_that_were_written() {
    let rows = robot(&mut fastrand::Rng::with_seed(1), 20 * S);
    let mut layouts: Vec<_> = COMPRESSIONS.iter().map(|&compression| chunked(compression, 3000)).collect();
    layouts.push(WriteOptions::new().use_chunks(false));
    layouts.push(
        chunked(None, 3000)
            .emit_summary_records(false)
            .emit_message_indexes(false)
            .calculate_chunk_crcs(false)
            .calculate_data_section_crc(false),
    );
    for layout in layouts {
        let plain = mcap_bytes(&rows, layout);
        for bytes in [zstd::encode_all(&plain[..], 1).unwrap(), plain] {
            let heard = hear_file(&bytes).unwrap();
            assert!(heard.rows == rows && !heard.restarted);
            assert_eq!(heard.text(), "");
            assert_eq!(heard.channels[0], channel("/once"));
            assert!(heard.shares.is_sorted() && heard.shares.last() == Some(&1.0));
        }
    }
}

#[test]
fn a_chunk_larger_than_a_claimed_size_is_trusted_for_is_read() {
    let rows = [row("/a", UNIX_NS, vec![7; 9 << 20])];
    assert!(hear_file(&mcap_bytes(&rows, chunked(COMPRESSIONS[1], 1000))).unwrap().rows == rows);
}

#[test]
fn messages_compressed_one_by_one_are_decompressed_in_files_and_batches() {
    let rows = [row("/a", UNIX_NS, vec![1; 3 << 20]), row("/a", UNIX_NS + 1, "small"), row("/a", UNIX_NS + 2, "")];
    let mut packed = rows.clone();
    packed[0].data = zstd::encode_all(&rows[0].data[..], 1).unwrap();
    packed[1].data = zstd::bulk::compress(&rows[1].data, 1).unwrap();
    assert!(hear_rows(&packed).rows == rows);
    assert!(hear_file(&mcap_bytes(&packed, chunked(None, 1000))).unwrap().rows == rows);

    packed[1].data.pop();
    let heard = hear_rows(&packed);
    assert_eq!(heard.rows.len(), 3);
    assert!(heard.text().contains("1 zstd-compressed message cannot be decoded"));
}

#[test]
fn a_payload_that_is_not_cdr_stays_as_it_is() {
    let rows = [row("/a", UNIX_NS, zstd::bulk::compress(b"archive", 1).unwrap())];
    let mut pieces = batches(&rows, 1);
    pieces[0] = Piece::Channel(0, Channel { message_encoding: "raw".into(), ..channel("/a") });
    assert_eq!(hear(&mut Pieces::new(pieces), &OPTIONS).unwrap().rows, rows);
}

#[test]
fn splits_share_their_channels() {
    let rows = steady(100);
    let [first, second] = [&rows[..50], &rows[50..]].map(|rows| mcap_bytes(rows, chunked(None, 500)));
    let mut source = Pieces::files(&[&first, &second]);
    let heard = hear(&mut source, &OPTIONS).unwrap();
    assert_eq!((heard.rows, heard.channels, source.completed), (rows, vec![channel("/a")], vec!["/a".to_owned()]));
}

#[test]
fn a_batch_id_means_the_latest_channel_that_took_it() {
    let rows = [row("/a", 5, "x"), row("/b", 6, "y")];
    let pieces = [batches(&rows[..1], 1), batches(&rows[1..], 1)].concat();
    assert_eq!(hear(&mut Pieces::new(pieces), &OPTIONS).unwrap().rows, rows);
}

#[test]
fn a_batch_that_does_not_add_up_is_refused() {
    let batch = Batch { channels: vec![0], times_ns: vec![1], sizes: vec![1], data: vec![0], progress: 0.0 };
    for batch in [Batch { sizes: vec![9], ..batch.clone() }, Batch { channels: vec![4], ..batch }] {
        let mut source = Pieces::new(vec![Piece::Channel(0, channel("/a")), Piece::Batch(batch)]);
        assert!(matches!(hear(&mut source, &OPTIONS), Err(Error::Unreadable { .. })));
    }
}

#[test]
fn the_publish_time_can_be_the_time() {
    let mut rows = steady(300);
    for _ in ["streaming", "sorting"] {
        let mut source = Pieces::files(&[&mcap_bytes(&rows, chunked(None, 500))]);
        let heard = hear(&mut source, &Options { clock: Clock::PublishTime, ..OPTIONS }).unwrap();
        assert!(heard.rows.iter().map(|row| row.time_ns).eq(steady(300).iter().map(|row| row.time_ns - 7)));
        rows.reverse();
    }
}

#[test]
fn unwanted_images_do_not_shorten_the_time_held_back() {
    let frame =
        |n: i64| [row("/camera", UNIX_NS + n * 10 * MS, vec![0; 1 << 20]), row("/a", UNIX_NS + n * 10 * MS, "a")];
    let mut rows: Vec<_> = (0..60).flat_map(frame).collect();
    rows.push(row("/late", UNIX_NS, "late"));
    let heard = hear(&mut Pieces::new(batches(&rows, 2)), &OPTIONS).unwrap();
    assert_eq!((heard.restarted, heard.bytes), (false, (60 << 20) + 64));
    rows.iter_mut().filter(|row| row.topic == "/camera").for_each(|row| row.data.clear());
    assert_eq!(heard.rows, sorted(&rows));
}

#[test]
fn a_sink_can_stop_the_pass() {
    let mut source = Pieces::files(&[&mcap_bytes(&steady(5000), chunked(None, 500))]);
    let mut heard = Heard { stop_after: Some(10), ..Heard::default() };
    assert!(matches!(play(&mut source, &OPTIONS, &mut heard), Err(Error::Stopped)));
    assert_eq!(heard.rows.len(), 10);
}

#[test]
fn a_file_that_is_no_recording_is_refused_by_name_and_cause() {
    let whole = mcap_bytes(&steady(5), chunked(None, 500));
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n";
    let cases: [(&[u8], _); 4] =
        [(b"", "empty"), (b"a,b\n", "MCAP"), (pointer, "git lfs pull"), (&whole[..20], "cut short")];
    for (bytes, cause) in cases {
        let text = hear_file(bytes).unwrap_err().to_string();
        assert!(text.contains("part_0.mcap") && text.contains(cause), "{text}");
    }
    let mut source = Pieces::files(&[b""]);
    std::fs::remove_file(source.path(0)).unwrap();
    assert!(hear(&mut source, &OPTIONS).unwrap_err().to_string().contains("cannot be opened"));
}

#[test]
fn a_recording_with_no_messages_is_sound() {
    let heard = hear_file(&mcap_bytes(&[], chunked(None, 500))).unwrap();
    assert!(heard.rows.is_empty() && heard.findings.is_empty());
}
