//! Video, image folders, live streams and data sets in; masks and video out.
