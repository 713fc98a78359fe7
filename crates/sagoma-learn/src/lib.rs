//! Small, fast, seeded learners: SOM, MLP, FastICA, SVM and kernel ridge.
