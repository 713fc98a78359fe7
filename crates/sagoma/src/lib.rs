//! Learn human actions from a few clips and recognise them in video, on a CPU.
