use synch_io::matching_block;

use crate::support::*;

/// Point 1 is matched to point 2, and no other is matched.
const ONE_MATCH: [f64; 9] = [0., 0., 0., 0., 0., 0., 0., 1., 0.];

#[test]
fn a_point_with_no_match_has_a_zero_column() {
    // The second has the apostrophe that keeps a spreadsheet from running it.
    for perm in ["-1 2 -1", "'-1 2 -1", "−1  2 −1"] {
        assert_eq!(numbers(&read(format!("i,j,perm\na,b,{perm}\n")).blocks), ONE_MATCH);
    }
    assert_eq!(numbers(&read("i,j,perm\na,b,-1 -1\n").blocks), [0.0; 4]);
    for images in [&[-1, 2, -1][..], &[-1, 2]] {
        let mut block = [7.0; 9];
        matching_block(images, &mut block).unwrap();
        assert_eq!(block, ONE_MATCH);
    }
}

#[test]
fn a_short_list_needs_the_group_and_the_end_of_its_line() {
    let table = "i,j,perm\na,b,0 1 2\nb,c,-1 2\n";
    assert_eq!(numbers(&read_with(table, &group("s3")).unwrap().blocks)[9..], ONE_MATCH);
    assert_refused(table, 3, "2 entries where the first row has 3");
    let error = read_with(table.trim_end(), &group("s3")).unwrap_err();
    assert!(error.line == Some(3) && error.to_string().contains("cut off"), "{error}");
    assert!(read_with("i,j,perm\nb,c,-1 2\na,b,0 1 2", &group("s3")).is_ok());
    assert!(read_with("i,j,perm\na,b,\n", &group("s3")).is_err());
}

#[test]
fn a_list_that_does_not_fit_names_the_size_that_it_needs() {
    assert_refused("i,j,perm\na,b,0 6 -1\n", 2, "the group s7");
    assert_refused("i,j,perm\na,b,0 1\nb,c,0 1 -1 -1\n", 3, "the group s4");
    let error = matching_block(&[i64::MAX], &mut [0.0; 4]).unwrap_err();
    assert!(error.to_string().contains("at least 9223372036854775808"), "{error}");
}

#[test]
fn repeated_and_other_negative_indices_are_refused() {
    for perm in ["1 1 -1", "0 -2 1", "0 1.5 2"] {
        assert_refused(format!("i,j,perm\na,b,{perm}\n"), 2, &format!("perm is {perm:?}"));
    }
    for images in [[0, 0], [i64::MIN, 0]] {
        assert!(matching_block(&images, &mut [0.0; 4]).is_err());
    }
    assert!(matching_block(&[0], &mut [0.0; 5]).is_err());
}
