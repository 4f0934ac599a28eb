//! `v1.yaml` as protobuf descriptors.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};
use prost_reflect::{DescriptorPool, MessageDescriptor};

use crate::spec::yaml::from_text;

#[derive(serde::Deserialize)]
struct Description {
    messages: BTreeMap<String, BTreeMap<i32, String>>,
    enums: BTreeMap<String, BTreeMap<i32, Vec<String>>>,
}

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let description: Description = from_text(include_str!("v1.yaml")).expect("the description is YAML");
    let messages = description.messages.iter().map(|(name, fields)| DescriptorProto {
        name: Some(name.clone()),
        field: fields.iter().map(|(number, written)| description.field(*number, written)).collect(),
        ..DescriptorProto::default()
    });
    let message_type = messages.chain(description.enums.iter().map(|(name, runs)| enumeration(name, runs))).collect();
    let mut pool = DescriptorPool::new();
    let file = FileDescriptorProto { name: Some("v1".into()), message_type, ..FileDescriptorProto::default() };
    pool.add_file_descriptor_proto(file).expect("the description is consistent");
    pool
});

impl Description {
    fn field(&self, number: i32, written: &str) -> FieldDescriptorProto {
        let (kind, name) = written.split_once(' ').expect("a field has a type and a name");
        let label = match name.chars().last() {
            Some('!') => Label::Required,
            Some('*') => Label::Repeated,
            _ => Label::Optional,
        };
        let (kind, type_name) = match kind {
            _ if self.enums.contains_key(kind) => (Some(Type::Enum), Some(format!(".{kind}.Values"))),
            _ if self.messages.contains_key(kind) => (Some(Type::Message), Some(format!(".{kind}"))),
            _ => (Type::from_str_name(&format!("TYPE_{}", kind.to_uppercase())), None),
        };
        FieldDescriptorProto {
            name: Some(name.trim_end_matches(['!', '*']).into()),
            number: Some(number),
            label: Some(label.into()),
            r#type: Some(kind.expect("a field's type is described").into()),
            type_name,
            ..FieldDescriptorProto::default()
        }
    }
}

/// An enum inside a message of its name, since the names of values are shared by all enums of one scope.
fn enumeration(name: &str, runs: &BTreeMap<i32, Vec<String>>) -> DescriptorProto {
    let value = |(number, name): (i32, &String)| EnumValueDescriptorProto {
        name: Some(name.clone()),
        number: Some(number),
        options: None,
    };
    let value = runs.iter().flat_map(|(first, names)| (*first..).zip(names)).map(value).collect();
    let values = EnumDescriptorProto { name: Some("Values".into()), value, ..EnumDescriptorProto::default() };
    DescriptorProto { name: Some(name.into()), enum_type: vec![values], ..DescriptorProto::default() }
}

pub(in crate::adapters::mesos) fn message(name: &str) -> MessageDescriptor {
    POOL.get_message_by_name(name).expect("the message is described")
}

/// The reasons that an update can have, as a spec writes them.
pub(in crate::adapters::mesos) fn reasons() -> Vec<crate::model::Name> {
    let reasons = POOL.get_enum_by_name("Reason.Values").expect("the enum is described");
    reasons.values().map(|reason| reason.name().trim_start_matches("REASON_").to_lowercase().into()).collect()
}
