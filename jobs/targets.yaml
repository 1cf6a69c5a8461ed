# The built-in targets. jobs/targets.py explains each field. Prices are rough US dollars an hour for US regions
# in 2026; Spot prices move. Speeds are priors, used only until the workspace has measured its own.

local:
  provider: local
  startup: 1s
  at_once: 1
  report_every: 1s

gcp-cpu: &gcp
  provider: gcp
  machine: n2-standard-16
  zones: [us-central1-a, us-central1-b, us-central1-f, us-east1-b, us-west1-b]
  image: deeplearning-platform-release/pytorch-2-9-cu129-ubuntu-2404-nvidia-580
  quota: {N2_CPUS: 16}
  price: 0.78
  spot_price: 0.25
  memory_gb: 64
  speed: 8_000_000

gcp-l4: &gcp-gpu
  <<: *gcp
  machine: g2-standard-8
  accelerator: gpu
  check: nvidia-smi -L
  zones: [us-central1-a, us-central1-b, us-central1-c, us-east1-c, us-east4-a, us-west1-a]
  quota: {NVIDIA_L4_GPUS: 1}
  price: 0.85
  spot_price: 0.50
  memory_gb: 24
  speed: 20_000_000

gcp-a100:
  <<: *gcp-gpu
  machine: a2-highgpu-1g
  zones: [us-central1-a, us-central1-b, us-central1-c, us-central1-f, us-east1-b, us-west1-b]
  quota: {NVIDIA_A100_GPUS: 1}
  price: 3.67
  spot_price: 2.20
  memory_gb: 40
  speed: 50_000_000

# A single H100 is not sold on demand.
gcp-h100: &gcp-h100
  <<: *gcp-gpu
  machine: a3-highgpu-1g
  zones: [us-central1-a, us-central1-b, us-central1-c, us-east4-a, us-west1-a]
  quota: {}
  spot: true
  price: 6.60
  spot_price: 6.60
  memory_gb: 80
  speed: 100_000_000

gcp-h100x8:
  <<: *gcp-h100
  machine: a3-highgpu-8g
  spot: false
  price: 88.49
  spot_price: 53.00
  memory_gb: 640
  speed: 600_000_000

# A v6e-8 through Compute Engine, which can give it a deadline; the Cloud TPU API cannot. Its image has Python 3.10.
gcp-tpu:
  <<: *gcp
  machine: ct6e-standard-8t
  accelerator: tpu
  check: &tpu-check ls /dev/vfio/[0-9]* || ls /dev/accel*
  zones: [us-east5-b, us-east5-a, us-east1-d, europe-west4-a]
  image: ubuntu-os-accelerator-images/ubuntu-accel-2204-amd64-tpu-v5e-v5p-v6e
  disk_type: hyperdisk-balanced
  setup: >-
    apt-get -o DPkg::Lock::Timeout=300 update && apt-get -o DPkg::Lock::Timeout=300 install -y python3-pip
    && python3 -m pip install uv && python3 -m uv venv --seed --python 3.12 /opt/rl
  python: /opt/rl/bin/python
  extras: [tpu]
  quota: {}
  price: 21.60
  spot_price: 11.00
  memory_gb: 256
  speed: 50_000_000

# Kaggle ends a kernel after 12 hours, or 9 on a TPU.
kaggle-cpu: &kaggle
  provider: kaggle
  session: 11.5h
  at_once: 5
  report_every: 1m
  memory_gb: 30
  speed: 1_000_000

kaggle-gpu:
  <<: *kaggle
  machine: NvidiaTeslaT4
  accelerator: gpu
  check: nvidia-smi -L
  weekly: 30h
  at_once: 2
  speed: 12_000_000

kaggle-tpu:
  <<: *kaggle
  machine: TpuV5E8
  accelerator: tpu
  check: *tpu-check
  session: 8.5h
  weekly: 20h
  at_once: 1
  extras: [tpu]
  memory_gb: 128
  speed: 20_000_000
