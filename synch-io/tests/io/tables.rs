use std::fmt::Write;

use synch_io::{Convention, Labels, ReadOptions, read_graph, read_nodes};

use crate::support::*;

#[test]
fn each_family_of_columns_gives_its_matrix_and_group() {
    let cases: [(&str, Option<&str>, &str, &[f64]); 12] = [
        ("im,re\na,b,4,3", None, "u1", &[3.0, 4.0]),
        ("angle_deg\na,b,90", None, "u1", &[0.0, 1.0]),
        ("angle_rad\na,b,1.5707963267948966", Some("so2"), "so2", &[0.0, -1.0, 1.0, 0.0]),
        ("qx,qy,qz,qw\na,b,0,0,5,5", None, "so3", &QUARTER_TURN),
        ("qw,qx,qy,qz\na,b,1e-200,0,0,1e-200", None, "so3", &QUARTER_TURN),
        ("qw,qx,qy,qz\na,b,0,0,0,1", Some("su2"), "su2", &[0., -1., 0., 0., 0., 0., 0., 1.]),
        ("m11,m21,m12,m22\na,b,1,2,3,4", Some("o2"), "o2", &[1.0, 3.0, 2.0, 4.0]),
        ("m11_im,m11_re\na,b,1,2", Some("z4"), "z4", &[2.0, 1.0]),
        ("sign\na,b,-7", None, "z2", &[-1.0]),
        ("shift\na,b,-6", Some("z8"), "z8", &[0.0, 1.0]),
        ("perm\na,b,1 2 0", None, "s3", &[0., 0., 1., 1., 0., 0., 0., 1., 0.]),
        (
            "sign,angle_deg\na,b,-1,0",
            Some("so2xz2"),
            "so2xz2",
            &[1., 0., 0., 0., 1., 0., 0., 0., -1.],
        ),
    ];
    for (table, given, name, expected) in cases {
        let dataset =
            read_with(format!("i,j,{table}\n"), &given.map(group).unwrap_or_default()).unwrap();
        assert_eq!(dataset.group().to_string(), name);
        assert_close(&numbers(&dataset.blocks), expected);
    }
}

#[test]
fn a_shift_is_any_integer_modulo_the_order() {
    for (order, shift) in [(8, 3), (8, 8), (8, -1), (5000, 1023), (5000, 1024), (5000, 123_456_789)]
    {
        let table = format!("i,j,shift\n0,1,{shift}\n1,2,{shift}.0\n");
        let dataset = read_with(table, &group(&format!("z{order}"))).unwrap();
        let (sin, cos) =
            (std::f64::consts::TAU * f64::from(shift % order) / f64::from(order)).sin_cos();
        assert_close(&numbers(&dataset.blocks), &[cos, sin, cos, sin]);
    }
    let error = read_with("i,j,shift\n0,1,2.5\n", &group("z8")).unwrap_err();
    assert!(error.to_string().contains("an integer"), "{error}");
}

#[test]
fn weights_come_from_weight_sigma_and_the_size_of_a_sign() {
    let weights = |table| read(table).weights.unwrap().to_vec();
    assert_eq!(weights("i,j,re,im,Weight\n0,1,1,0,2.5\n1,2,1,0,0\n"), [2.5, 0.0]);
    assert_eq!(weights("i,j,sigma,re,im\n0,1,0.5,1,0\n"), [4.0]);
    assert_eq!(weights("i,j,sign,weight\n0,1,-3,2\n1,2,0,2\n"), [6.0, 0.0]);
    assert_eq!(weights("i,j,sign,weight\n0,1,-1,2\n1,2,1,3\n"), [2.0, 3.0]);
    assert!(read("i,j,sign\n0,1,-1\n1,2,1\n").weights.is_none());
    let unit = ReadOptions { unit_weights: true, ..ReadOptions::default() };
    let dataset = read_with("i,j,sign,weight\n0,1,-3,-1\n1,2,0,2\n", &unit).unwrap();
    assert_eq!(dataset.weights.unwrap()[..], [1.0, 0.0]);
}

#[test]
fn certain_edges_are_marked_by_numbers_or_words() {
    let rows = ["1", "0", "True", "FALSE", "\"true\"", "0.0", "1.000e+00", ""];
    let table = rows.map(|cell| format!("{cell},a,b,1\n")).concat();
    let dataset = read(format!("Certain,x,y,sign\n{table}"));
    assert_eq!((labels(&dataset), dataset.notes), (vec!["a".into(), "b".into()], vec![]));
    assert_eq!(dataset.certain.unwrap(), [true, false, true, false, true, false, true, false]);
    assert_eq!(read("i,j,sign\n0,1,1\n").certain, None);
    for cell in ["2", "-1", "0.5", "yes", "NA"] {
        let table = format!("i,j,sign,certain\n0,1,1,1\n1,2,1,{cell}\n");
        assert_refused(table, 3, &format!("certain is {cell:?}; it must be 0, 1, true or false"));
    }
}

#[test]
fn odometry_joins_labels_that_differ_by_one() {
    let odometry = |rows: &str| read(format!("i,j,sign\n{rows}")).odometry();
    for rows in [
        "0,1,1\n2,1,1\n0,2,1\n2,2,1\n",
        "-1,0,1\n8,7,1\n0,7,1\n7,7,1\n",
        "009,010,1\n18446744073709551615,18446744073709551614,1\n010,12,1\n12,12,1\n",
    ] {
        assert_eq!(odometry(rows).unwrap(), [true, true, false, false], "{rows}");
    }
    assert_eq!(odometry("0,1,1\n1,a,1\n"), None);
    assert_eq!(odometry("0.5,1.5,1\n"), None);
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = "# convention: j_invi\ni,j,re,im\nb,a,0.5,-2\na,c,1,0.25\n";
    let utf16: Vec<u8> =
        [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let saved = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace(',', "   "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace('-', "−"),
        clean.replace("0.25", "2.5D-01"),
        clean.replace('\n', ",,\n,,,,,\n"),
        clean.replace("i,j,re,im", "Phase shift survey\n\nFrom, To, RE, Im"),
        format!("Odometry 2024 survey\n{clean}"),
        clean.replace("i,j", "# i,j"),
        "# convention: j_invi\nim,re,j,i\n-2,0.5,a,b\n0.25,1,c,a\n".into(),
        clean.replace("b,a,0.5", "\"b\", \"a\", \"0.5\""),
        clean.replace("-2\n", "-2\n# convention: j_invi\ni,j,re,im\n"),
        format!("\u{feff}{}", clean.trim_end()),
        "\"# Convention: J_INVI\",,\n,x,y,re,im,note\n0,b,a,0.5,-2,\"one,\ntwo\"\n1,a,c,1,0.25\n"
            .into(),
    ];
    for bytes in saved.iter().map(String::as_bytes).chain([&utf16[..]]) {
        let (dataset, text) = (read(bytes), String::from_utf8_lossy(bytes));
        assert_eq!(labels(&dataset), ["a", "b", "c"], "{text}");
        assert_eq!(dataset.edges[..], [[1, 0], [0, 2]], "{text}");
        assert_eq!(numbers(&dataset.blocks), [0.5, -2.0, 1.0, 0.25], "{text}");
        assert_eq!(dataset.convention, Some(Convention::JInvI), "{text}");
    }
}

#[test]
fn given_names_describe_a_table_with_or_without_a_header() {
    for table in
        ["7,5,-2\n5,6,1\n", "rater;rated;score\n7;5;-2\n5;6;1\n", "% made by hand\n7 5 -2\n5 6 1"]
    {
        let dataset = read_with(table, &columns("i,j,sign")).unwrap();
        assert_eq!(
            (&dataset.edges[..], numbers(&dataset.blocks)),
            (&[[2, 0], [0, 1]][..], vec![-1.0, 1.0])
        );
    }
    assert_eq!(read_with("1,7,5\n", &columns("sign,j,i")).unwrap().edges[..], [[0, 1]]);
    assert_eq!(read_with("7,5\n5,6,1\n", &columns("i,j,sign")).unwrap_err().line, Some(1));
}

#[test]
fn the_nodes_are_found_past_row_numbers_and_other_columns() {
    for table in [
        "id,date,source,target,sign\n1,2020-01-01,b,a,1\n2,2020-01-01,a,c,-1\n",
        "id,date,sign,j,i\n1,x,1,a,b\n2,x,-1,c,a\n",
        "source,target,sign,i,j\nb,a,1,5,6\na,c,-1,7,8\n",
        "Unnamed: 0.1,Unnamed: 0,i,j,sign\n0,0,b,a,1\n1,2,a,c,-1\n",
        ",Unnamed: 0.1,Unnamed: 0,u,v,sign\n0,0,0,b,a,1\n1,1,2,a,c,-1\n",
        "level_0,index,u,v,sign\n0,0,b,a,1\n1,2,a,c,-1\n",
        ",level_0,level_1,sign,note\n0,b,a,1,x\n1,a,c,-1,y\n",
        "...1,u,v,sign\n1,b,a,1\n2,a,c,-1\n",
        "\"i\" \"j\" \"sign\"\n\"1\" \"b\" \"a\" 1\n\"2\" \"a\" \"c\" -1\n",
        "\"\" \"u\" \"v\" \"sign\"\n\"1\" \"b\" \"a\" 1\n\"2\" \"a\" \"c\" -1\n",
        "\"u\",\"v\",\"sign\"\n\"one\",\"b\",\"a\",1\n\"two\",\"a\",\"c\",-1\n",
        "u\tv\tsign\n1\tb\ta\t1\n5\ta\tc\t-1\n",
    ] {
        let dataset = read(table);
        assert_eq!(labels(&dataset), ["a", "b", "c"], "{table}");
        assert_eq!(dataset.edges[..], [[1, 0], [0, 2]], "{table}");
        assert_eq!(numbers(&dataset.blocks), [1.0, -1.0], "{table}");
    }
    let dated = read("u,v,sign,from,to\na,b,1,2020,2021\n");
    assert!(dated.warnings[0].contains(r#""from" and "to", not "u" and "v""#));
}

#[test]
fn row_names_are_told_from_a_stray_cell() {
    let by_r = read("\"i\" \"j\" \"angle_deg\"\n\"1\" 7 5 90\n");
    assert_eq!((labels(&by_r), &by_r.edges[..]), (vec!["5".into(), "7".into()], &[[1, 0]][..]));
    assert_eq!(read_graph(file("\"a\" \"b\"\n\"1\" 7 5\n")).unwrap().edges[..], [[1, 0]]);
    let nodes = read_nodes(file("\"re\" \"im\"\n\"b\" -1 0\n"), &"u1".parse().unwrap()).unwrap();
    assert_eq!((nodes.labels, numbers(&nodes.blocks)), (vec!["b".into()], vec![-1.0, 0.0]));
    for table in [
        "i,j,angle_deg\n1,2,0,5\n",
        "i,j,sign\nLee, Ann,Bob,1\n",
        "\"i\",\"j\",\"sign\",\n\"a\",\"b\",1,5\n",
    ] {
        assert_refused(table, 2, "found 4 fields where 3");
    }
}

#[test]
fn a_missing_value_is_no_label_unless_it_is_in_quotes() {
    for marker in ["NaN", "nan", "NA", "<NA>", "#N/A", "#REF!", "NULL", "\\N", "<missing>"] {
        let cause = format!("label is {marker}, which marks a missing value");
        for row in
            [format!("2,{marker},1"), format!("{marker},2,1"), format!("\"a\"\"\", {marker},1")]
        {
            assert_refused(format!("i,j,sign\n1,2,1\n{row}\n"), 3, &cause);
        }
        let quoted = read(format!("i,j,sign\n\"{marker}\",2,1\n2, \"{marker}\",1\n"));
        assert_eq!(labels(&quoted), ["2", marker]);
    }
    assert_eq!(labels(&read("i,j,sign\nNa,Nan,1\n")), ["Na", "Nan"]);
    assert_eq!(read_graph(file("1 2\n2 NaN\n")).unwrap_err().line, Some(2));
}

#[test]
fn results_may_name_a_node_na_without_quotes() {
    let nodes = read_nodes(file("node,component,sign\nEU,0,1\nNA,0,-1\n"), &"z2".parse().unwrap());
    assert_eq!(nodes.unwrap().labels, ["EU", "NA"]);
    assert_eq!(read_graph(file("i,j,residual,rejected\nNA,EU,0,0\n")).unwrap().edges[..], [[1, 0]]);
}

#[test]
fn labels_that_only_look_the_same_get_a_warning() {
    for twin in
        ["cam\u{a0}a-1", "cam  a-1", "cam a\u{200b}-1", "cam a–1", "\u{feff}cam a-1", "cam ａ-1"]
    {
        let warnings = read(format!("i,j,sign\ncam a-1,b,1\nb,{twin},1\n")).warnings;
        assert!(warnings.len() == 1 && warnings[0].contains(&format!("{twin:?}")), "{warnings:?}");
    }
    assert_eq!(read("i,j,sign\ncam a,cama,1\ncafé,cafè,1\n").warnings, [""; 0]);
}

#[test]
fn a_file_that_is_not_text_is_called_so_by_every_reader() {
    for (start, kind) in [
        (&b"BZh91AY&SY\x83\n"[..], "compressed with bzip2"),
        (b"\xfd7zXZ\0\0\x04\xe6", "compressed with xz"),
        (b"\x28\xb5\x2f\xfd\x04X", "compressed with Zstandard"),
        (b"\x1f\x8b\x08\0", "compressed with gzip"),
        (b"\x93NUMPY\x01\0v\0", "not text"),
    ] {
        let errors = [
            read_with(start, &ReadOptions::default()).unwrap_err(),
            read_nodes(file(start), &"z2".parse().unwrap()).unwrap_err(),
            synch_io::read_matrix(file(start)).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains(kind)), "{errors:?}");
    }
}

#[test]
fn labels_are_ordered_by_value_and_kept_as_written() {
    let dataset =
        read("i,j,sign\n10,9,1\nb,007,1\n-1,18446744073709551615,1\n18446744073709551614,A,1\n");
    let expected =
        ["-1", "007", "9", "10", "18446744073709551614", "18446744073709551615", "A", "b"];
    assert_eq!(labels(&dataset), expected);
    assert!(
        expected.iter().enumerate().all(|(node, label)| dataset.labels.find(label) == Some(node))
    );
    assert_eq!(read("i,j,sign\n2000000000,3,1\n").labels, Labels::Integers(vec![3, 2_000_000_000]));
    assert_eq!(read("i,j,sign\n1,0,1\n").labels, Labels::Indices(2));
}

#[test]
fn what_is_left_out_or_looks_mistyped_is_named() {
    let dataset = read("i,j,sign,date\nAnn,ann,1,x\n#4,Ann,1,y\n");
    assert_eq!(dataset.notes, ["columns ignored: date"]);
    assert!(dataset.warnings[0].starts_with("rows skipped as comments: 1"));
    assert!(dataset.warnings[1].contains("\"Ann\" and \"ann\""));
    assert_eq!(read("i,j,angle_deg\n0,1,360\n1,2,-400\n").angles_past_one_turn, 1);
}

#[test]
fn bad_rows_are_refused_with_their_line() {
    for (row, cause) in [
        ("1,2,NaN,0,1", "re is \"NaN\""),
        ("1,2,1,-inf,1", "im is \"-inf\""),
        ("1,2,1,1e101,1", "at most 1e100"),
        ("1,2,1,,1", "im is \"\""),
        ("1,2,1,0,-1", "weight is \"-1\""),
        (",2,1,0,1", "label is \"\""),
        ("1,2,1", "found 3 fields where 5"),
        ("1,2,0,5,0,1", "found 6 fields where 5"),
        ("1,\"2,1,0,1", "never closed"),
        ("1,2,1,0,\"1,000\"", "decimals or thousands"),
        ("# convention: j_invi", "contradicts i_invj"),
    ] {
        assert_refused(
            format!("# convention: i_invj\ni,j,re,im,weight\n\n0,1,1,0,1\n{row}\n"),
            5,
            cause,
        );
    }
    assert_refused("i,j,qw,qx,qy,qz\n0,1,0,0,0,0\n", 2, "quaternion is zero");
    assert_refused("i,j,perm\n0,1,0 1 2\n1,2,0 1 1\n", 3, "distinct indices from 0 to 2");
    assert_refused("i,j,sign,note\n0,1,-1,a\n1,2,-1", 3, "cut off");
    assert_refused(b"i,j,sign\ncaf\xe9,1,1\n", 2, "UTF-8");
}

#[test]
fn bad_headers_are_refused_with_their_cause() {
    for (header, cause) in [
        ("i,j,angle", "has no unit"),
        ("i,j,qx,qy,qz", "qw is missing"),
        ("i,j,m11,m12,m22", "m21 is missing"),
        ("i,j,m11", "give --group"),
        ("i,j,m00,m01,m10,m11", "counted from m11"),
        ("i,j,m1_9999", "past the limit"),
        ("i,j,shift", "give --group"),
        ("i,j,sign,SIGN", "the same thing"),
        ("i,j,sign,weight,sigma", "the same thing"),
        ("j,i,re,im", "which is an edge's first node"),
        ("i,sign", "two columns"),
    ] {
        assert_refused(format!("{header}\n0,1,1,1,1,1\n"), 1, cause);
    }
    assert_refused("", None, "empty");
    assert_refused("i,j,sign\n", None, "no edges");
    assert_refused("0,1,1\n", None, "--columns");
    let error = read_with("i,j,m11,m12,m21,m22\n0,1,1,0,0,1\n", &group("so3")).unwrap_err();
    assert!(error.to_string().contains("cannot hold elements of so3"), "{error}");
}

#[test]
fn a_table_of_many_pieces_keeps_its_order_and_its_line_numbers() {
    let mut table = String::from("i,j,re,im,note\r\n");
    for row in 0..100_000 {
        write!(table, "n{},{row},{row},0,\"two\r\nlines\"\r\n", row % 7).unwrap();
    }
    let dataset = read(&table);
    assert!(numbers(&dataset.blocks).iter().step_by(2).copied().eq((0..100_000).map(f64::from)));
    assert!(dataset.edges.iter().copied().eq((0..100_000).map(|row| [100_000 + row % 7, row])));
    assert_refused(table + "a,b,c,0,d\r\n", 200_002, "re is \"c\"");
}

#[test]
fn a_line_past_the_limit_is_refused() {
    assert_refused(
        format!("i,j,sign\n0,1,1\n{}", "1".repeat((16 << 20) + 1)),
        3,
        "longer than the limit",
    );
}

#[test]
fn a_graph_is_read_whatever_its_edges_measure() {
    for text in [
        "5 9\n9 7\n",
        "a,b\n5,9\n9,7\n",
        "5,9,1\n9,7,1\n",
        "i,j,m11\n5,9,x\n9,7,y\n",
        "EDGE2 5 9 0 0 0\nEDGE2 9 7 0 0 0\n",
    ] {
        let graph = read_graph(file(text)).unwrap();
        assert_eq!((graph.nodes, &graph.edges[..]), (3, &[[0, 2], [2, 1]][..]), "{text}");
    }
}

#[test]
fn a_table_of_nodes_has_one_row_for_each() {
    let phases = "u1".parse().unwrap();
    let table =
        read_nodes(file("component,node,angle_deg,std_error\n0,b,180,\n0,a,0,1\n"), &phases)
            .unwrap();
    assert_eq!(table.labels, ["b", "a"]);
    assert_close(&numbers(&table.blocks), &[-1.0, 0.0, 1.0, 0.0]);
    let error = read_nodes(file("node,re,im\na,1,0\na,0,1\n"), &phases).unwrap_err();
    assert!(error.to_string().contains("\"a\" has more than one row"), "{error}");
}
