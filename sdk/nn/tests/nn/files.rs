//! The store of parameters and its files.

use host_nn::{Init, Parameters, tensor_file};
use host_random::Seed;
use tch::{Device, Kind, Tensor};

use crate::support::noise;

#[test]
fn first_values_depend_on_the_seed_and_name_alone() {
    let create = |seed, names: &[&str]| {
        let scope = Parameters::new(Device::Cpu, Seed::new(seed)).root().child("layer");
        let weights =
            names.iter().map(|name| scope.weight(name, &[50], Init::uniform_with_std(1.0)));
        weights.collect::<Vec<_>>().pop().unwrap()
    };
    assert_eq!(create(0, &["a"]), create(0, &["b", "a"]));
    assert_ne!(create(0, &["a"]), create(0, &["b"]));
    assert_ne!(create(0, &["a"]), create(1, &["a"]));
}

#[test]
fn equal_tensors_give_equal_bytes_in_any_order_and_layout() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) = (folder.path().join("first"), folder.path().join("second"));
    let kernel = noise(&[4, 3, 2, 5]);
    assert!(!kernel.is_contiguous());
    let mut tensors = vec![
        ("a.kernel".to_owned(), kernel),
        ("b.step".to_owned(), Tensor::from(7_i64)),
        ("c.half".to_owned(), noise(&[3]).to_kind(Kind::BFloat16)),
        ("d.empty".to_owned(), noise(&[0, 2])),
        ("e.bias".to_owned(), noise(&[6])),
    ];
    tensor_file::write(&first, &tensors).unwrap();
    let read = tensor_file::read(&first).unwrap();
    assert_eq!(read.len(), tensors.len());
    for (found, written) in read.iter().zip(&tensors) {
        assert!(found.0 == written.0 && found.1.equal(&written.1), "{}", written.0);
        assert_eq!(found.1.kind(), written.1.kind());
    }

    tensors[0].1 = tensors[0].1.contiguous();
    tensors.reverse();
    tensor_file::write(&second, &tensors).unwrap();
    assert_eq!(std::fs::read(first).unwrap(), std::fs::read(second).unwrap());
}

#[test]
fn a_cut_off_file_is_an_error_that_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weights.safetensors");
    tensor_file::write(&path, &[("weight".into(), noise(&[4]))]).unwrap();
    let bytes = std::fs::read(&path).unwrap();
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        let message = tensor_file::read(&path).unwrap_err().to_string();
        assert!(message.contains("weights.safetensors: not a whole"), "{message}");
    }
}

#[test]
fn two_tensors_of_one_name_are_not_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let twins = [1, 2].map(|size| ("weight".to_owned(), noise(&[size])));
    let message = tensor_file::write(file.path(), &twins).unwrap_err().to_string();
    assert!(message.contains("two tensors are named `weight`"), "{message}");
}
