use backtrail_engine::decode::{Labels, Layout, Values};
use backtrail_engine::message::Channel;
use fastrand::Rng;

use crate::samples::*;

fn samples() -> [(Channel, &'static str, Vec<u8>); 5] {
    let (tree, root) = proto(TREE);
    let schema =
        r##"{"properties": {"a": {"type": "array", "items": {"$ref": "#/properties/b"}}, "b": {"type": "number"}}}"##;
    let object = r#"{"a": [1, NaN, {"x.y": "é\n"}], "b": -Infinity, "c": {"d": [[true]]}}"#;
    [
        (ros_channel("cdr", ROUTE), ROUTE_PATHS, route(Packer::cdr(1))),
        (ros_channel("cdr", &ROUTE.replace("string", "wstring")), ROUTE_PATHS, route(Packer::cdr(6))),
        (ros_channel("ros1", ROUTE), ROUTE_PATHS, route(Packer::ros1())),
        (tree, TREE_PATHS, proto_message(&root, TREE_MESSAGE)),
        (channel("json", "", schema), "a[:].x.y b c.d[-1][:]", object.into()),
    ]
}

fn damaged(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, bytes[rng.usize(..bytes.len())]),
            2 => bytes[at..].iter_mut().take(4).for_each(|byte| *byte = 0xff),
            3 => bytes[at] = rng.u8(..20),
            4 => bytes[at] = rng.u8(..),
            _ => bytes[at] ^= 1 << rng.u8(..7),
        }
    }
    bytes
}

#[test]
fn a_damaged_message_is_read_or_refused_and_does_not_affect_the_next() {
    let mut rng = Rng::with_seed(3);
    for (channel, wanted, data) in samples() {
        let (layout, wanted) = (Layout::new(&channel).unwrap(), paths(wanted));
        let (mut plan, mut scalars, mut labels) = (layout.plan(&wanted), layout.scalars(&[]), Labels::default());
        let mut out = vec![Values::default(); wanted.len()];
        let mut shown = |data: &[u8]| {
            let result = plan.read(data, &mut out);
            assert!(result.is_ok() || out.iter().all(Values::is_empty));
            assert!(
                result.is_err() || wanted.iter().zip(&out).all(|(path, values)| path.depth() > 0 || values.len() == 1)
            );
            result.map(|()| out.iter().flat_map(Values::iter).map(show).collect::<Vec<_>>())
        };
        let (before, mut refused) = (shown(&data), 0);
        let cuts = (0..data.len()).map(|end| data[..end].to_vec());
        for bad in cuts.chain((0..3000).map(|_| damaged(&mut rng, &data))) {
            refused += usize::from(shown(&bad).is_err());
            let cells = scalars.read(&bad, &mut labels).map(<[f64]>::len);
            assert!(cells.is_err() || cells == Ok(scalars.columns().len()));
        }
        assert!(refused > 100);
        assert_eq!(shown(&data), before);
    }
}

#[test]
fn a_damaged_schema_is_used_or_refused() {
    let mut rng = Rng::with_seed(4);
    for (channel, wanted, data) in samples() {
        let mut used = 0;
        for _ in 0..600 {
            let Ok(layout) = Layout::new(&Channel { schema: damaged(&mut rng, &channel.schema), ..channel.clone() })
            else {
                continue;
            };
            used += 1;
            let _ = (read(&layout, wanted, &data), layout.stamp(), layout.only_bool());
            let mut scalars = layout.scalars(&[]);
            let _ = scalars.read(&data, &mut Labels::default());
            assert!(scalars.columns().len() <= 256);
        }
        assert!(used > 0);
    }
}
