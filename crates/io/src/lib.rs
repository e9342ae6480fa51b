//! Rollwave's result files: HDF5, XDMF, CSV and JSON.
