//! Finds the id and pixel columns by name, and checks their types.

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};

use crate::PIXELS;
use crate::error::Problem;

const ID: &str = "image_id";

/// Where the file has the columns that are read.
pub struct Columns {
    pub id: usize,
    /// In the order of an image's pixels.
    pub pixels: Vec<usize>,
}

impl Columns {
    pub fn find(schema: &SchemaDescriptor) -> Result<Self, Problem> {
        let mut id = None;
        let mut pixels = vec![None; PIXELS];
        for (position, column) in schema.columns().iter().enumerate() {
            let name = schema.get_column_root(position).name();
            let found = if name == ID {
                if !holds_text(column) {
                    return Err(Problem::IdType(type_name(column)));
                }
                &mut id
            } else if let Some(index) = pixel_index(name) {
                if !holds_integers(column) {
                    let (column, found) = (name.to_owned(), type_name(column));
                    return Err(Problem::PixelType { column, found });
                }
                &mut pixels[index]
            } else {
                continue;
            };
            if found.replace(position).is_some() {
                return Err(Problem::RepeatedColumn(name.to_owned()));
            }
        }
        let id = id.ok_or_else(|| Problem::MissingColumn(ID.to_owned()))?;
        let pixels = pixels.into_iter().enumerate().map(|(index, position)| {
            position.ok_or_else(|| Problem::MissingColumn(index.to_string()))
        });
        Ok(Self { id, pixels: pixels.collect::<Result<_, _>>()? })
    }
}

/// The pixel that a column's name stands for. Names such as `007` and `+7` stand for none.
fn pixel_index(name: &str) -> Option<usize> {
    let index: usize = name.parse().ok()?;
    (index < PIXELS && index.to_string() == name).then_some(index)
}

fn is_nested(column: &ColumnDescriptor) -> bool {
    column.path().parts().len() > 1 || column.max_rep_level() > 0
}

fn holds_text(column: &ColumnDescriptor) -> bool {
    column.physical_type() == Type::BYTE_ARRAY && !is_nested(column)
}

/// Dates, times and decimals are stored as integers too, and told apart by an annotation.
fn holds_integers(column: &ColumnDescriptor) -> bool {
    use ConvertedType::{INT_8, INT_16, INT_32, INT_64, NONE, UINT_8, UINT_16, UINT_32, UINT_64};
    let plain_numbers = match column.logical_type_ref() {
        Some(logical) => matches!(logical, LogicalType::Integer(_)),
        None => matches!(
            column.converted_type(),
            NONE | INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32 | UINT_64
        ),
    };
    plain_numbers
        && matches!(column.physical_type(), Type::INT32 | Type::INT64)
        && !is_nested(column)
}

fn type_name(column: &ColumnDescriptor) -> String {
    match (column.logical_type_ref(), column.converted_type()) {
        _ if is_nested(column) => "nested values".to_owned(),
        (Some(LogicalType::Unknown), _) => "only nulls".to_owned(),
        (Some(LogicalType::Timestamp(_)), _) => "TIMESTAMP values".to_owned(),
        (Some(LogicalType::Time(_)), _) => "TIME values".to_owned(),
        (_, ConvertedType::NONE) => format!("{} values", column.physical_type()),
        (_, annotation) => format!("{annotation} values"),
    }
}
