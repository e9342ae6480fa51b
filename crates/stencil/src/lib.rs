//! Difference operators, programs, the planner and the backend interface of Rollwave.
