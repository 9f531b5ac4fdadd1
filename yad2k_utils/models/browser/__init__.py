"""The models of the site, which run in LiteRT.js and ONNX Runtime Web."""
