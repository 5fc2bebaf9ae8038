//! Prints results as a Markdown table, ready for the docs.

/// Rows are printed as they come, since each may have taken a while.
pub struct Table {
    columns: usize,
}

impl Table {
    pub fn start(headings: &[&str]) -> Self {
        println!("\n| {} |", headings.join(" | "));
        println!("|{}", "---|".repeat(headings.len()));
        Self { columns: headings.len() }
    }

    pub fn row(&self, cells: &[&str]) {
        assert_eq!(cells.len(), self.columns, "a cell for each heading");
        println!("| {} |", cells.join(" | "));
    }
}
