FROM python:3.12-slim AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/storyreel/bin:$PATH
# First, and from torch's own index: the default build brings gigabytes of CUDA.
RUN python -m venv /opt/storyreel \
    && pip install --index-url https://download.pytorch.org/whl/cpu torch torchvision
COPY . /source
RUN pip install "/source[s3]"

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 storyreel \
    && install --directory --owner storyreel --group storyreel --mode 700 /data /media-store /models
COPY --from=build /opt/storyreel /opt/storyreel
ENV PATH=/opt/storyreel/bin:$PATH STORYREEL_DATA_DIR=/data HF_HOME=/models
USER storyreel
VOLUME ["/data", "/models"]
EXPOSE 8000
# The first start downloads and converts the models before it listens.
HEALTHCHECK --start-period=30m --interval=30s --timeout=10s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
ENTRYPOINT ["storyreel"]
CMD ["serve", "--host", "0.0.0.0"]
