//! A small competition in Cassava's layout, and a recipe that trains on it in a moment.

use host_random::Seed;
use host_vision::{Image, Size};

use crate::support::Desk;

pub const ROWS: usize = 40;

/// For [`Desk::run`].
pub const TINY: &str = "tiny.toml --data leaves";

/// Seven epochs of three steps, with all that adds to the state of a training.
pub const EVERY_OPTION: &str = "--set accumulate=2 --set clip=5 --set mix.name=mix_up --set stages=[\
    {name='first',epochs=3,keep='best',average=0.9,snapshot_every=2,schedule.decay={name='halve_on_plateau',patience=0,margin=0.1}},\
    {name='second',epochs=2,keep='best',trains='heads',optimizer.name='sgd',schedule={}},\
    {name='third',epochs=2,average=0.5,optimizer.name='radam',schedule.decay.name='cosine'}]";

/// The first step's loss is no number.
pub const DIVERGING: &str = "--set optimizer.name=sgd --set stages.main.schedule.rate=100 \
                             --set normalize={mean=[0],std=[1e-6]} --set precision=float16";

const RECIPE: &str = r#"plugin = "cassava"
seed = 1
folds = { name = "stratified", count = 2 }

[defaults]
model.backbone.name = "demo_resnet"
weights = "random"
size = 32
batch = 4
augment = [{ name = "random_resized_crop", area = [0.5, 1] }, { name = "horizontal_flip", p = 0.5 }]
evaluate = [{ name = "resize" }]
loss = { name = "cross_entropy" }
optimizer = { name = "adamw" }
stages = [{ name = "main", epochs = 2, schedule = { rate = 3e-3 } }]

[[members]]
name = "a"

[profiles.two]
members = [{ name = "a" }, { name = "b" }]
"#;

/// Blocks of random brightness, tinted by the class, at so many times the smallest size.
pub fn leaf(number: usize, scale: usize) -> Image {
    let tint = [[90, 0, 0], [0, 90, 0], [0, 0, 90], [90, 90, 0], [0, 0, 0]][number % 5];
    let mut draws = Seed::new(number as u64).draws();
    let blocks: Vec<u8> = (0..18 * 24).map(|_| draws.below(120) as u8).collect();
    let size = Size::new(72 * scale, 96 * scale);
    Image::from_fn(size, 3, |x, y, channel| {
        tint[channel] + blocks[y / scale / 4 * 24 + x / scale / 4]
    })
}

/// A desk with `tiny.toml` and the folder `leaves`.
pub fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("tiny.toml", RECIPE);
    let mut sheet = vec!["image_id,label".to_owned()];
    for number in 0..ROWS {
        desk.write(&format!("leaves/train_images/{number}.jpg"), leaf(number, 1).encode_jpeg(90));
        sheet.push(format!("{number}.jpg,{}", number % 5));
    }
    desk.write("leaves/train.csv", sheet.join("\n"));
    for (number, id) in [(101, "007"), (102, "1e5")] {
        desk.write(&format!("leaves/test_images/{id}.PNG"), leaf(number, 1).encode_png());
    }
    desk.write("leaves/sample_submission.csv", "image_id,label\n1e5,0\n007,0\n");
    desk
}
