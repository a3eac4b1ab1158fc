//! The schemas of a plugin's own types, where they have any.

use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

type Describe = fn(&mut SchemaGenerator) -> Schema;

/// The schemas of a plugin's types.
pub struct Described {
    /// Its data, model, loss, part to train and ensemble.
    pub parts: [Describe; 5],
    /// In the order of [`Plugin::STEPS`](super::Plugin::STEPS).
    pub steps: &'static [Describe],
}

/// A type that may or may not implement [`JsonSchema`]. Where it does, the compiler prefers the
/// functions below to those of [`Undescribed`].
pub struct Maybe<T>(PhantomData<T>);

impl<T: JsonSchema> Maybe<T> {
    /// A reference to the type's definition.
    pub fn reference(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }

    /// The definition itself.
    pub fn definition(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

/// For a type without a schema, which may hold anything.
pub trait Undescribed {
    /// As [`Maybe::reference`].
    fn reference(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }

    /// As [`Maybe::definition`].
    fn definition(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }
}

impl<T> Undescribed for Maybe<T> {}
