//! GPM, the certified MLE, the SDP and outlier rejection for groupsynch.
