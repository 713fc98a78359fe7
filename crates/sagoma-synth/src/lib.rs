//! Seeded articulated figures, rendered from any camera.
