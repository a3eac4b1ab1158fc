use host_tables::{BiasSearch, Folds, Metric, Scoring};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json, to_value};

fn assert_typo_refused<T: DeserializeOwned + std::fmt::Debug>(name: &str) {
    let error = from_value::<T>(json!({"name": name, "typo": 1})).unwrap_err();
    assert!(error.to_string().starts_with("unknown field `typo`"), "{error}");
}

fn parse<T: DeserializeOwned>(value: Value) -> T {
    from_value(value).unwrap()
}

#[test]
fn mistyped_keys_are_refused() {
    for name in ["stratified", "grouped", "multilabel_grouped", "holdout", "column", "none"] {
        assert_typo_refused::<Folds>(name);
    }
    for metric in Metric::ALL {
        assert_eq!(to_value(metric).unwrap(), json!({"name": metric.name()}));
        assert_typo_refused::<Metric>(metric.name());
    }
    assert_typo_refused::<BiasSearch>("genetic");
    assert_typo_refused::<BiasSearch>("cma_es");
}

#[test]
fn the_genetic_search_defaults_to_the_published_values() {
    let published = json!({
        "name": "genetic", "population": 600, "parents": 20, "children": 100,
        "generations": 400, "spread": 1.0, "adaptation": 0.01,
    });
    let search: BiasSearch = parse(json!({"name": "genetic"}));
    assert_eq!(to_value(search).unwrap(), published);
}

#[test]
fn values_out_of_range_are_refused_by_name() {
    let folds = |value| parse::<Folds>(value).check();
    let search = |value| parse::<BiasSearch>(value).check();
    let weights =
        |list| parse::<Scoring>(json!({"metric": {"name": "accuracy"}, "weights": list})).check();
    for (result, field) in [
        (folds(json!({"name": "stratified", "count": 1})), "`count`"),
        (folds(json!({"name": "grouped", "count": 101})), "`count`"),
        (folds(json!({"name": "holdout", "share": 1})), "`share`"),
        (folds(json!({"name": "column", "column": ""})), "`column`"),
        (search(json!({"name": "genetic", "children": 19})), "`children`"),
        (search(json!({"name": "genetic", "parents": 1})), "`parents`"),
        (search(json!({"name": "cma_es", "spread": 0})), "`spread`"),
        (weights([0, 0]), "`weights`"),
        (weights([2, -1]), "`weights`"),
        (crate::layout("id", &[("label", 0)]).check(), "`classes`"),
    ] {
        assert!(result.unwrap_err().starts_with(field));
    }
}
