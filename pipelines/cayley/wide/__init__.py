"""Wide beams: the tensor step on GPUs and TPUs, and what lets a long search survive."""
