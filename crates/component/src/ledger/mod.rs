//! Access to the ledger. A call's statements share one transaction until `commit`.

mod schema;
mod values;

pub use schema::{VERSION, open};
pub use values::{Column, Id, Json, Param, Record, Row};
pub(crate) use values::{record, words};

use crate::error::Result;
use crate::wit::database;

pub fn query<R: Record>(sql: &str, params: &[&dyn Param]) -> Result<Vec<R>> {
    let params: Vec<_> = params.iter().map(|param| param.encode()).collect();
    let table = database::query(sql, &params)?;
    table.rows.iter().map(|cells| R::read(&mut Row::new(&table.oids, cells))).collect()
}

/// The first row, if there is one.
pub fn find<R: Record>(sql: &str, params: &[&dyn Param]) -> Result<Option<R>> {
    Ok(query(sql, params)?.into_iter().next())
}

/// For a statement that always gives a row.
pub fn one<R: Record>(sql: &str, params: &[&dyn Param]) -> Result<R> {
    Ok(find(sql, params)?.expect("the statement gives a row"))
}

pub fn execute(sql: &str, params: &[&dyn Param]) -> Result<()> {
    query::<()>(sql, params).map(drop)
}

pub fn commit() -> Result<()> {
    Ok(database::commit()?)
}
