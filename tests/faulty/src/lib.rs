//! A plugin that misbehaves, in the way that its recipe's `data.fault` names.

use std::path::Path;

use host_plugin::nn::ModelConfig;
use host_plugin::optim::LossConfig;
use host_plugin::tables::{LabelSheet, Target};
use host_plugin::tch::Tensor;
use host_plugin::{Blend, Data, Failure, Folder, Result, export_plugin};
use serde::{Deserialize, Serialize};

export_plugin!(data: Faulty, model: ModelConfig, train: LossConfig, ensemble: Blend);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Faulty {
    fault: String,
}

impl Data for Faulty {
    fn labels(&self) -> LabelSheet {
        let targets = vec![Target { name: "label".into(), classes: 5 }];
        LabelSheet { file: "train.csv".into(), id_column: "image_id".into(), targets }
    }

    fn demo(&self, _: &Path) -> Result<()> {
        Err(Failure::input("this plugin has no demo"))
    }

    fn test_ids(&self, _: &Folder) -> Result<Vec<String>> {
        tracing::warn!("about to {}", self.fault);
        match self.fault.as_str() {
            "crash" => std::process::abort(),
            "exit" => std::process::exit(0),
            "misuse libtorch" => drop(Tensor::from_slice(&[1, 2, 3]).view([2, 2])),
            "panic in a thread" => {
                std::thread::scope(|scope| drop(scope.spawn(|| panic!("the thread's own words"))));
            }
            _ => {}
        }
        panic!("the plugin's own words");
    }
}
