use std::f64::consts::PI;

use synch_io::read_gravity;

use crate::support::*;

#[test]
fn readings_are_unit_vectors_however_the_table_was_saved() {
    let tables = [
        "node,gx,gy,gz\nb,0,3,4\nc,,,\na,-9.81,0,0\n",
        "IMU log\n\nGz;g_y;Image;gx\n0,8;0,6;b;0\n0;0;a;-1\n",
        "# node gx gy gz\nb 0 3e-200 4e-200\na -1 0 0\n",
        "# node, gx, gy, gz are in the camera's frame\n,node,gx,gy,gz\n0,b,0,3,4\n1,a,-1,0,0\n",
        "\"node\"\t\"gx\"\t\"gy\"\t\"gz\"\r\n\"b\"\t0\t3\t4\r\n\"c\"\tNA\tNA\tNA\r\n\"a\"\t-2\t0\t0\r\n",
    ];
    for table in tables {
        let gravity = read_gravity(file(table)).unwrap();
        assert_eq!(gravity.labels, ["b", "a"], "{table}");
        assert_close(gravity.directions.as_flattened(), &[0.0, 0.6, 0.8, -1.0, 0.0, 0.0]);
        assert_eq!(gravity.sigmas, None);
    }
}

#[test]
fn sigmas_come_back_in_radians() {
    for (name, sigma) in
        [("sigma_deg", PI / 90.0), ("Sigma (degrees)", PI / 90.0), ("sigma_rad", 2.0)]
    {
        let gravity = read_gravity(file(format!("node,gx,gy,gz,{name}\n7,,,,\n8,0,0,1,2\n")));
        assert_close(&gravity.unwrap().sigmas.unwrap(), &[sigma]);
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_cause() {
    let cases = [
        ("node,gx,gy,gz\na,0,0,1\nb,0,0,0\n", Some(3), "not zero"),
        ("node,gx,gy,gz\na,nan,nan,nan\n", Some(2), "gx is \"nan\""),
        ("node,gx,gy,gz\na,0,inf,1\n", Some(2), "gy is \"inf\""),
        ("node,gx,gy,gz\na,0,1,\n", Some(2), "gz is \"\""),
        ("node,gx,gy,gz\na;0;0;1\n", Some(2), "found 1 fields"),
        ("node,gx,gy,gz\n,0,0,1\n", Some(2), "label"),
        ("node,gx,gy,gz,sigma_deg\na,0,0,1,0\n", Some(2), "positive"),
        ("node,gx,gy,gz,sigma\na,0,0,1,1\n", Some(1), "sigma_deg or sigma_rad"),
        ("node,gx,gy,gz,gz\na,0,0,1,1\n", Some(1), "the same thing"),
        ("gx,gy,gz\n0,0,1\n", Some(1), "must name the nodes"),
        ("node,gx,gy,gz\na,0,0,1\na,0,1,0\n", None, "more than one row"),
        ("node,gx,gy,gz\na,,,\n", None, "no readings"),
        ("node,x,y,z\na,0,0,1\n", None, "gx, gy, gz"),
    ];
    for (table, line, cause) in cases {
        let error = read_gravity(file(table)).unwrap_err();
        assert!(error.line == line && error.to_string().contains(cause), "{table}: {error}");
    }
}
