//! `fields.xdmf`: the snapshots as a time series, in XDMF 2.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use quick_xml::escape::escape;
use rollwave_grid::{Axis, Grid};

use crate::OutputError;
use crate::draft::write_whole;
use crate::error::Context;
use crate::names::FACES;

const HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
<Domain>
<Grid Name="fields" GridType="Collection" CollectionType="Temporal">
"#;

const TAIL: &str = "</Grid>\n</Domain>\n</Xdmf>\n";

/// The index file, which exists from the first snapshot on.
pub(crate) struct Index {
    path: PathBuf,
    entries: u64,
    tail_at: u64,
}

impl Index {
    pub fn new(path: PathBuf) -> Index {
        Index { path, entries: 0, tail_at: HEAD.len() as u64 }
    }

    pub fn entries(&self) -> u64 {
        self.entries
    }

    pub fn add(&mut self, entry: &Entry) -> Result<(), OutputError> {
        let xml = entry.xml();
        let outcome =
            if self.entries == 0 { write_whole(&self.path, &[HEAD, &xml, TAIL].concat()) } else { self.append(&xml) };
        outcome.trying_to("write", &self.path)?;
        self.entries += 1;
        self.tail_at += xml.len() as u64;
        Ok(())
    }

    /// Works in place, because rewriting the file would cost more with every snapshot.
    fn append(&self, xml: &str) -> io::Result<()> {
        let mut file = File::options().write(true).open(&self.path)?;
        // Blanks may follow the root element. Growing by blanks first lets a full disk leave a valid document.
        file.seek(SeekFrom::Start(self.tail_at + TAIL.len() as u64))?;
        file.write_all(&vec![b' '; xml.len()])?;
        file.seek(SeekFrom::Start(self.tail_at))?;
        file.write_all([xml, TAIL].concat().as_bytes())
    }
}

/// What the index says of one snapshot.
pub(crate) struct Entry<'a> {
    pub file: String,
    pub time: f64,
    pub grid: &'a Grid,
    pub fields: Vec<Field>,
}

pub(crate) struct Field {
    pub name: String,
    /// The size of one value.
    pub bytes: usize,
}

impl Entry<'_> {
    fn xml(&self) -> String {
        // XDMF has no mesh of one dimension, so a line is a bar of single cells across.
        let (topology, geometry, axes) = match self.grid.dimensions() {
            2 => ("2DRectMesh", "VXVY", &Axis::ALL[..2]),
            _ => ("3DRectMesh", "VXVYVZ", &Axis::ALL[..]),
        };
        let shape = |extra: usize| {
            let counts = axes.iter().rev().map(|&axis| (self.grid.line(axis).cells() + extra).to_string());
            counts.collect::<Vec<_>>().join(" ")
        };
        let (cells, points) = (shape(0), shape(1));
        let faces: String = axes.iter().map(|&axis| self.faces(axis)).collect();
        let fields: String = self.fields.iter().map(|field| self.attribute(field, &cells)).collect();
        let Entry { file, time, .. } = self;
        format!(
            r#"  <Grid Name="{file}" GridType="Uniform">
    <Time Value="{time:?}"/>
    <Topology TopologyType="{topology}" Dimensions="{points}"/>
    <Geometry GeometryType="{geometry}">
{faces}    </Geometry>
{fields}  </Grid>
"#
        )
    }

    fn faces(&self, axis: Axis) -> String {
        if self.grid.span().contains(axis) {
            let points = self.grid.line(axis).cells() + 1;
            self.dataset(&format!("{FACES}/{axis}"), &points.to_string(), size_of::<f64>())
        } else {
            // A thickness in proportion to the length keeps the bar visible in any units.
            let line = self.grid.line(Axis::X);
            data_item("XML", "2", size_of::<f64>(), &format!("0 {:?}", line.length() / line.cells() as f64))
        }
    }

    fn attribute(&self, field: &Field, cells: &str) -> String {
        let name = escape(&field.name);
        let data = self.dataset(&name, cells, field.bytes);
        format!("    <Attribute Name=\"{name}\" AttributeType=\"Scalar\" Center=\"Cell\">\n{data}    </Attribute>\n")
    }

    fn dataset(&self, name: &str, shape: &str, bytes: usize) -> String {
        data_item("HDF", shape, bytes, &format!("{}:/{name}", self.file))
    }
}

fn data_item(format: &str, shape: &str, bytes: usize, text: &str) -> String {
    let attributes = format!(r#"Format="{format}" Dimensions="{shape}" NumberType="Float" Precision="{bytes}""#);
    format!("      <DataItem {attributes}>{text}</DataItem>\n")
}
