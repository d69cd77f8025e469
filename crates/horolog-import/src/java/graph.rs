//! The objects of a serialized stream. They refer to each other by number, so cycles cost nothing.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f32),
    Double(f64),
    Char(u16),
    Handle(usize),
}

#[derive(Debug)]
pub enum Node {
    /// It has its handle, and is still being read.
    Unfinished,
    Text(String),
    Class(Rc<Class>),
    /// A `java.lang.Class` itself.
    ClassObject,
    /// Holds its name.
    Constant(Value),
    Array(Vec<Value>),
    /// One part for each serializable class, from the topmost to the object's own.
    Object(Vec<Part>),
}

#[derive(Debug)]
pub struct Class {
    pub name: String,
    pub flags: u8,
    /// Each with its type code.
    pub fields: Vec<(u8, String)>,
    pub parent: Option<Rc<Class>>,
}

#[derive(Debug)]
pub struct Part {
    pub class: Rc<Class>,
    pub fields: Vec<Value>,
    /// What the class's own `writeObject` added: its objects, and its primitives run together.
    pub objects: Vec<Value>,
    pub bytes: Vec<u8>,
}

#[derive(Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub root: Value,
}

/// A value in its graph. Asking for what it does not have gives `None`.
#[derive(Clone, Copy)]
pub struct View<'a> {
    graph: &'a Graph,
    pub value: Value,
}

impl Class {
    /// Itself first.
    pub fn ancestry(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        std::iter::successors(Some(self), |class| class.parent.as_ref())
    }
}

impl Graph {
    pub fn root(&self) -> View<'_> {
        View { graph: self, value: self.root }
    }
}

impl<'a> View<'a> {
    pub fn at(self, value: Value) -> Self {
        Self { value, ..self }
    }

    pub fn node(self) -> Option<&'a Node> {
        let Value::Handle(handle) = self.value else { return None };
        self.graph.nodes.get(handle)
    }

    pub fn parts(self) -> &'a [Part] {
        if let Some(Node::Object(parts)) = self.node() { parts } else { &[] }
    }

    pub fn class_name(self) -> Option<&'a str> {
        Some(&self.parts().last()?.class.name)
    }

    /// The part that this class contributes, be it the object's own or an ancestor.
    pub fn part(self, class: &str) -> Option<&'a Part> {
        self.parts().iter().find(|part| part.class.name == class)
    }

    /// The objects that this class's `writeObject` added.
    pub fn written_by(self, class: &str) -> Option<Vec<Self>> {
        Some(self.part(class)?.objects.iter().map(|&value| self.at(value)).collect())
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        let fields = self.parts().iter().flat_map(|part| part.class.fields.iter().zip(&part.fields));
        fields.map(move |((_, name), &value)| (name.as_str(), self.at(value)))
    }

    /// `None` for a null, too.
    pub fn field(self, name: &str) -> Option<Self> {
        self.fields().find(|(found, _)| *found == name).map(|(_, view)| view).filter(|view| view.value != Value::Null)
    }

    pub fn text(self) -> Option<&'a str> {
        if let Node::Text(text) = self.node()? { Some(text) } else { None }
    }

    pub fn integer(self) -> Option<i64> {
        if let Value::Integer(number) = self.value { Some(number) } else { None }
    }

    pub fn is_true(self) -> bool {
        self.value == Value::Boolean(true)
    }

    pub fn array(self) -> Option<Vec<Self>> {
        let Node::Array(values) = self.node()? else { return None };
        Some(values.iter().map(|&value| self.at(value)).collect())
    }

    pub fn element(self, index: usize) -> Option<Self> {
        let Node::Array(values) = self.node()? else { return None };
        Some(self.at(*values.get(index)?))
    }

    /// Of a `java.util.Date`.
    pub fn instant(self) -> Option<jiff::Timestamp> {
        let millis = i64::from_be_bytes(*self.part("java.util.Date")?.bytes.first_chunk()?);
        // A `java.sql.Timestamp` keeps the fraction of its second apart.
        let fraction = self.field("nanos").and_then(Self::integer).unwrap_or(0) / 1_000_000;
        jiff::Timestamp::from_millisecond(millis.checked_add(fraction)?).ok()
    }
}
