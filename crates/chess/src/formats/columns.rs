//! Finding the cells of a row by the names of their columns.

use crate::formats::game_record::name_key;

/// The columns of one kind of table.
pub(crate) struct Layout {
    pub columns: &'static [Column],
    /// How many cells a row has at least, in a table without a header.
    pub least_cells: usize,
    /// Their names, for messages.
    pub order: &'static str,
}

pub(crate) struct Column {
    /// Its names in a header, the preferred one first.
    pub names: &'static [&'static str],
    /// Where it stands without a header.
    pub place: usize,
    pub required: bool,
}

pub(crate) struct Row<'a> {
    pub line: u64,
    pub cells: Vec<String>,
    pub layout: &'a Layout,
    pub header: Option<&'a Header>,
}

impl Row<'_> {
    /// A cell, which is empty if the table has no such column.
    pub fn cell(&self, column: &Column) -> &str {
        let index = match self.header {
            Some(header) => header.find(column),
            None => Some(column.place),
        };
        index.and_then(|index| self.cells.get(index)).map_or("", String::as_str)
    }

    /// An ending for the message about a cell that may belong to another column.
    pub fn order_hint(&self) -> String {
        match self.header {
            Some(_) => String::new(),
            None => format!("; without a header the columns must be {}", self.layout.order),
        }
    }
}

/// The names of the columns, as keys.
pub(crate) struct Header {
    pub keys: Vec<String>,
    /// `Column::place` and index here, for each column that the layout knows.
    pub found: Vec<(usize, usize)>,
}

impl Header {
    /// `None` if the cells are not a header.
    pub fn parse(layout: &Layout, cells: &[String]) -> Option<Result<Self, String>> {
        let keys: Vec<String> = cells.iter().map(|cell| name_key(cell)).collect();
        let mut found = Vec::new();
        let mut fault = None;
        for column in layout.columns {
            let places = |name: &str| -> Vec<usize> {
                (0..keys.len()).filter(|&at| keys[at].eq_ignore_ascii_case(name)).collect()
            };
            let name = column.names[0];
            match column.names.iter().map(|name| places(name)).find(|it| !it.is_empty()) {
                Some(places) => {
                    found.push((column.place, places[0]));
                    if places.len() > 1 {
                        fault = Some(format!("the header has two columns {name}; remove one"));
                    }
                }
                None if column.required => {
                    let order = layout.order;
                    fault = Some(format!("the header has no column {name}; expected {order}"));
                }
                None => {}
            }
        }
        (found.len() >= 2).then(|| fault.map_or(Ok(Self { keys, found }), Err))
    }

    fn find(&self, column: &Column) -> Option<usize> {
        self.found.iter().find(|(place, _)| *place == column.place).map(|(_, index)| *index)
    }
}
