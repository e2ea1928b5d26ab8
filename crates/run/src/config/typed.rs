//! Values as people type them. TOML has no word for "unset", and takes `1e5` for a fraction.

use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const UNSET: &str = "none";

/// Whether a value is the word for a setting that has none.
pub fn is_unset(text: &str) -> bool {
    text.eq_ignore_ascii_case(UNSET)
}

/// Whether a setting holds anything but that word.
pub fn has_value(setting: &toml::Value) -> bool {
    !setting.as_str().is_some_and(is_unset)
}

/// Reads a setting. One that may be unset or empty takes `none`, and a count takes any whole number.
pub fn as_typed<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    from.deserialize_any(Typed(PhantomData))
}

/// Writes a setting to which a recipe gives a value. Left out, it would get that value when it is read again.
pub fn even_if_unset<S: Serializer>(
    value: &Option<impl Serialize>,
    to: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => value.serialize(to),
        None => to.serialize_str(UNSET),
    }
}

struct Typed<T>(PhantomData<T>);

fn read<'de, T: Deserialize<'de>, E: Error>(value: impl Into<toml::Value>) -> Result<T, E> {
    T::deserialize(value.into()).map_err(|error| E::custom(error.message()))
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Typed<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a setting")
    }

    fn visit_unit<E: Error>(self) -> Result<T, E> {
        T::deserialize(().into_deserializer())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        // To `grpo.scale`, which is no option and no list, `none` is an ordinary value.
        let unset =
            || self.visit_unit::<E>().or_else(|_| read::<T, E>(toml::value::Array::new())).ok();
        if is_unset(text) { unset().map_or_else(|| read(UNSET), Ok) } else { read(text) }
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<T, E> {
        let whole = number as i64;
        read(number).or_else(|error| if whole as f64 == number { read(whole) } else { Err(error) })
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<T, E> {
        read(number)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<T, E> {
        read(i64::try_from(number).map_err(E::custom)?)
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<T, E> {
        read(truth)
    }

    // These go straight through, so that an error within keeps its line.
    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<T, A::Error> {
        T::deserialize(SeqAccessDeserializer::new(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(entries))
    }
}
