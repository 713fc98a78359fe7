//! Vectorised background subtraction, mask clean-up, blobs and tracking for fixed cameras.
